import { timeLeft, watchJobs } from "./jobs.js";

const panel = document.getElementById("waiting");
const awaited = panel.dataset.awaited.split(" ");

watchJobs(panel.dataset.socket, (jobs) => {
  const active = jobs.filter((job) => awaited.includes(job.work) && ["queued", "running"].includes(job.state));
  if (!active.length) return location.reload();
  const running = active.find((job) => job.state === "running" && job.progress);
  if (running) panel.querySelector("progress").value = running.progress;
  panel.querySelector("[data-time-left]").textContent = running?.seconds_left ? timeLeft(running.seconds_left, panel.dataset) : "";
});
