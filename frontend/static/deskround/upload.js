import { csrfHeader, refusalText, tell, warnBeforeLeaving } from "./api.js";

const CHUNK_BYTES = 8 * 2 ** 20;
// Long enough in all for the server to be restarted.
const RETRY_DELAYS = [0, 1000, 2000, ...Array(24).fill(5000)];
const running = new Map();

function setRunning(form, upload) {
  if (upload) running.set(form, upload);
  else running.delete(form);
  form.querySelector("progress").hidden = form.elements.stop.hidden = !upload;
  form.elements.start.disabled = Boolean(upload);
}

async function begin(form) {
  const { file, csrfmiddlewaretoken, ...answers } = Object.fromEntries(new FormData(form));
  const metadata = { filename: file.name, kind: form.dataset.kind, ...answers };
  const upload = new tus.Upload(file, {
    endpoint: form.dataset.upload,
    headers: csrfHeader(form),
    metadata,
    chunkSize: CHUNK_BYTES,
    retryDelays: RETRY_DELAYS,
    fingerprint: async () => JSON.stringify([form.dataset.upload, metadata, file.size, file.lastModified]),
    removeFingerprintOnSuccess: true,
    onProgress: (sent, total) => (form.querySelector("progress").value = sent / total),
    onSuccess() {
      setRunning(form, null);
      form.elements.file.value = "";
    },
    onError(error) {
      setRunning(form, null);
      tell(form, refusalText(error.originalResponse?.getBody()) || form.dataset.interrupted, "danger");
    },
  });
  tell(form, "", "danger");
  form.querySelector("progress").value = 0;
  setRunning(form, upload);
  const [earlier] = await upload.findPreviousUploads();
  if (earlier) upload.resumeFromPreviousUpload(earlier);
  upload.start();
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
