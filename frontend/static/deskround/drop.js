import { refusalText, tell, warnBeforeLeaving } from "./api.js";
import { uploadFile } from "./resumable.js";

const form = document.getElementById("drop");
const zone = form.querySelector(".drop-zone");
let waiting = null; // a file that was chosen before the teacher had agreed
let isBusy = false;

function end(text) {
  isBusy = false;
  form.querySelector("progress").hidden = true;
  form.elements.file.value = "";
  tell(form, text || form.dataset.offline, "danger");
}

/** A file's time is the lesson's unless it was copied since, which is the best that can be known at once. */
function dayOf(file) {
  const saved = new Date(Math.min(file.lastModified, Date.now()));
  return new Date(saved - saved.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
}

async function begin(file) {
  if (isBusy || !file) return;
  waiting = form.reportValidity() ? null : file;
  if (waiting) return;
  isBusy = true;
  tell(form, "", "danger");
  const answers = new FormData(form);
  answers.delete("file");
  answers.set("date", answers.get("date") || dayOf(file));
  const response = await fetch(form.action, { method: "POST", body: answers }).catch(() => null);
  if (response?.redirected) return location.reload(); // signed out meanwhile
  if (!response?.ok) return end(response && refusalText(await response.text()));
  const { uploads, next } = await response.json();
  form.querySelector("progress").hidden = false;
  const onSuccess = () => ((isBusy = false), location.assign(next));
  uploadFile(form, file, { endpoint: uploads, metadata: { kind: "video" }, onSuccess, onError: end });
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", (event) => begin(event.target.files?.[0] ?? waiting));
// A drop that misses the zone would otherwise leave the site to play the video.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    zone.classList.toggle("is-over", type === "dragover");
    if (type === "drop") begin(event.dataTransfer.files[0]);
  });
}
warnBeforeLeaving(() => isBusy);
