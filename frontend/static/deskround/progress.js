const files = document.getElementById("files");
let shown = null;
let latest = [];

function timeLeft(seconds) {
  const [text, amount] =
    seconds < 90 ? [files.dataset.secondsLeft, Math.ceil(seconds / 5) * 5] : [files.dataset.minutesLeft, Math.round(seconds / 60)];
  return text.replace("{}", amount);
}

function showProgress() {
  for (const job of latest.filter((job) => job.state === "running")) {
    const row = files.querySelector(`[data-job="${job.id}"]:has(progress)`);
    if (!row) continue;
    if (job.progress) row.querySelector("progress").value = job.progress;
    if (job.seconds_left) row.querySelector("[data-time-left]").textContent = timeLeft(job.seconds_left);
  }
}

function listen() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}${files.dataset.socket}`);
  socket.addEventListener("message", (message) => {
    latest = JSON.parse(message.data).jobs;
    // The bars move here; any other change takes the list afresh from the server.
    const outline = JSON.stringify(latest.map((job) => [job.id, job.attempt, job.state, job.step]));
    if (outline !== shown) htmx.trigger(files, "jobs-changed");
    shown = outline;
    showProgress();
  });
  socket.addEventListener("close", () => setTimeout(listen, 3000));
}

files.addEventListener("htmx:afterSettle", showProgress);
listen();
