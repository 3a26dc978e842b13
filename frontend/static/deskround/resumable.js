import { csrfHeader, refusalText } from "./api.js";

const CHUNK_BYTES = 8 * 2 ** 20;
// Long enough in all for the server to be restarted.
const RETRY_DELAYS = [0, 1000, 2000, ...Array(24).fill(5000)];

/** Starts a tus upload that moves the form's progress bar, or goes on with an earlier one of the same file. */
export function uploadFile(form, file, { endpoint, metadata, onSuccess, onError }) {
  const bar = form.querySelector("progress");
  const upload = new tus.Upload(file, {
    endpoint,
    headers: csrfHeader(form),
    metadata: { filename: file.name, ...metadata },
    chunkSize: CHUNK_BYTES,
    retryDelays: RETRY_DELAYS,
    fingerprint: async () => JSON.stringify([endpoint, file.name, metadata, file.size, file.lastModified]),
    removeFingerprintOnSuccess: true,
    onProgress: (sent, total) => (bar.value = sent / total),
    onSuccess,
    onError: (error) => onError(refusalText(error.originalResponse?.getBody())),
  });
  bar.value = 0;
  upload.findPreviousUploads().then(([earlier]) => {
    if (earlier) upload.resumeFromPreviousUpload(earlier);
    upload.start();
  });
  return upload;
}
