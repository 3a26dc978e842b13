import { tell, warnBeforeLeaving } from "./api.js";
import { uploadFile } from "./resumable.js";

const running = new Map();

function setRunning(form, upload) {
  if (upload) running.set(form, upload);
  else running.delete(form);
  form.querySelector("progress").hidden = form.elements.stop.hidden = !upload;
  form.elements.start.disabled = Boolean(upload);
}

function begin(form) {
  const { file, csrfmiddlewaretoken, ...answers } = Object.fromEntries(new FormData(form));
  tell(form, "", "danger");
  const upload = uploadFile(form, file, {
    endpoint: form.dataset.upload,
    metadata: { kind: form.dataset.kind, ...answers },
    onSuccess() {
      setRunning(form, null);
      form.elements.file.value = "";
    },
    onError(text) {
      setRunning(form, null);
      tell(form, text || form.dataset.interrupted, "danger");
    },
  });
  setRunning(form, upload);
}

for (const form of document.querySelectorAll("[data-upload]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    begin(form);
  });
  form.elements.stop.addEventListener("click", () => {
    running.get(form).abort(true);
    setRunning(form, null);
  });
}
warnBeforeLeaving(() => running.size > 0);
