import { timeLeft, watchJobs } from "./jobs.js";

const panel = document.getElementById("waiting");
const awaited = panel.dataset.awaited.split(" ");

const isScanning = (job) => job.work === "find_people" && job.step === "scanning";

watchJobs(panel.dataset.socket, (jobs) => {
  const active = jobs.filter((job) => awaited.includes(job.work) && ["queued", "running"].includes(job.state));
  // Once the scan has begun, there may be a frame on which to name the children.
  if (!active.length || (active.some(isScanning) && !panel.hasAttribute("data-is-scanning"))) return location.reload();
  const running = active.find((job) => job.state === "running" && job.progress);
  if (running) panel.querySelector("progress").value = running.progress;
  panel.querySelector("[data-time-left]").textContent = running?.seconds_left ? timeLeft(running.seconds_left, panel.dataset) : "";
});
