/** Calls `handle` with a lesson's jobs whenever they change, and with whether more than progress has. */
export function watchJobs(path, handle) {
  const listen = () => {
    // Whatever closed the last socket may have failed the page's last refresh too.
    let shown = null;
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}${path}`);
    socket.addEventListener("message", (message) => {
      const { jobs } = JSON.parse(message.data);
      const outline = JSON.stringify(jobs.map((job) => [job.id, job.attempt, job.state, job.step]));
      handle(jobs, outline !== shown);
      shown = outline;
    });
    socket.addEventListener("close", () => setTimeout(listen, 3000));
  };
  listen();
}

export function timeLeft(seconds, { secondsLeft, minutesLeft }) {
  const [text, amount] = seconds < 90 ? [secondsLeft, Math.ceil(seconds / 5) * 5] : [minutesLeft, Math.round(seconds / 60)];
  return text.replace("{}", amount);
}
