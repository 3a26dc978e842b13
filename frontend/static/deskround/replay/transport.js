import { byId, clock, say, write } from "./page.js";

const STEP_SECONDS = 5;
const LONG_STEP_SECONDS = 60;
// Where less motion is asked for, the plan is a series of stills.
const STILL_MILLISECONDS = 1000;
const lessMotion = matchMedia("(prefers-reduced-motion: reduce)");

function runClock(replay, videos) {
  let [last, cancel] = [0, () => {}];

  function schedule() {
    last = performance.now();
    const id = lessMotion.matches ? setTimeout(tick, STILL_MILLISECONDS) : requestAnimationFrame(tick);
    cancel = (lessMotion.matches ? clearTimeout : cancelAnimationFrame).bind(window, id);
  }

  function tick() {
    const time = videos.time ?? replay.time + ((performance.now() - last) / 1000) * replay.speed;
    // From a moment past the chosen stretch, it plays on to the lesson's end.
    const end = replay.time < replay.stretch.end ? replay.stretch.end : replay.length;
    schedule();
    replay.set(time < end ? { time } : { time: end, isPlaying: false });
  }

  replay.watch(["isPlaying"], () => (replay.isPlaying ? schedule() : cancel()));
  document.addEventListener("visibilitychange", () => document.hidden && replay.set({ isPlaying: false }));
}

function stepBetweenVisits(replay) {
  const visits = () => replay.events.filter((event) => event.isCounted && event.students.length && replay.concernsChosen(event));
  const go = (visit) => visit && replay.seek(visit.start);
  byId("previous").onclick = () => go(visits().findLast(({ start }) => start < replay.time - 1));
  byId("next").onclick = () => go(visits().find(({ start }) => start > replay.time + 0.1));
  replay.watch(["events", "chosen"], () => (byId("previous").hidden = byId("next").hidden = !visits().length));
}

export function showTransport(replay, videos) {
  const scrub = Object.assign(byId("scrub"), { max: replay.length });

  function playOrPause() {
    const { time, stretch, length, isPlaying } = replay;
    const isAtEnd = !isPlaying && (time === stretch.end || time === length);
    replay.set({ isPlaying: !isPlaying, time: isAtEnd ? stretch.start : (videos.time ?? time) });
  }

  byId("play").onclick = playOrPause;
  scrub.oninput = () => replay.seek(scrub.valueAsNumber);
  byId("speed").onchange = ({ target }) => replay.set({ speed: Number(target.value) });
  // A control keeps Space and the arrows only for someone who came to it by keyboard.
  let wasClicked = false;
  document.addEventListener("pointerdown", () => (wasClicked = true));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Tab") wasClicked = false;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const isPlayerKey = [" ", "ArrowLeft", "ArrowRight"].includes(event.key);
    const isControl = event.target.matches("#replay :is(button, select, [type=radio], [type=checkbox]), .events button");
    if (isPlayerKey && wasClicked && isControl) event.target.blur();
    const [key, target] = [event.key, document.activeElement];
    if (target.matches("input:not(#scrub), select")) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (direction) replay.seek(replay.time + direction * (event.shiftKey ? LONG_STEP_SECONDS : STEP_SECONDS));
    else if (key === " " && !target.matches("button, summary")) playOrPause();
    else return;
    event.preventDefault();
  });

  write(byId("length"), clock(replay.length));
  replay.watch(["speed"], () => (byId("speed").value = replay.speed));
  replay.watch(["isPlaying"], () => write(byId("play"), say(replay.isPlaying ? "pause" : "play")));
  replay.watch(["time"], () => {
    scrub.value = replay.time;
    scrub.setAttribute("aria-valuetext", clock(replay.time));
    write(byId("time"), clock(replay.time));
  });
  stepBetweenVisits(replay);
  runClock(replay, videos);
}
