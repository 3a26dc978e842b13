import { timeLeft, watchJobs } from "./jobs.js";

const files = document.getElementById("files");
let latest = [];

function showProgress() {
  for (const job of latest.filter((job) => job.state === "running")) {
    const row = files.querySelector(`[data-job="${job.id}"]:has(progress)`);
    if (!row) continue;
    if (job.progress) row.querySelector("progress").value = job.progress;
    if (job.seconds_left) row.querySelector("[data-time-left]").textContent = timeLeft(job.seconds_left, files.dataset);
  }
}

files.addEventListener("htmx:afterSettle", showProgress);
watchJobs(files.dataset.socket, (jobs, hasChanged) => {
  latest = jobs;
  // The bars move here; any other change takes the list afresh from the server.
  if (hasChanged) htmx.trigger(files, "jobs-changed");
  showProgress();
});
