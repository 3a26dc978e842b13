import { embedded } from "./api.js";
import { TapLog } from "./tap-log.js";
import { clock } from "./viewer.js";

const SAME_VISIT_MILLISECONDS = 3000;
const SAME_VISIT_VIDEO_SECONDS = 10;

const given = embedded("log-data");
const form = document.getElementById("tablet");
const video = form.querySelector("video");
const list = document.getElementById("entries");
const seats = new Map([...form.querySelectorAll("[data-student]")].map((seat) => [Number(seat.dataset.student), seat]));
const { begin, finish, left } = form.elements;
const log = new TapLog(form, given, draw);

// The server's clock, since a tablet's own can be minutes off.
const [navigation] = performance.getEntriesByType("navigation");
const skew = given.now - (Date.now() - performance.now() + (navigation?.responseStart ?? 0)) / 1000;
const now = () => (video ? video.currentTime : Date.now() / 1000 + skew);

let visit = null;
let lastTap = -Infinity;
let watch = null;
let shown = "";

function timeText(seconds) {
  return video ? clock(seconds) : new Date(seconds * 1000).toLocaleTimeString();
}

const remove = (entry) => log.put({ ...entry, students: [], is_observing: false });

/** A tap that began the observing, and is the only one in it, takes the observing with it. */
function forgetTrial(undone) {
  const begun = log.entries.find((entry) => entry.is_observing && entry.start === undone.start);
  if (!begun || log.entries.some(({ students, start }) => students.length && begun.start <= start && start <= begun.end)) return;
  if (watch?.key === begun.key) watch = null;
  remove(begun);
}

function line(entry) {
  const item = document.createElement("li");
  const what = entry.is_observing ? form.dataset.watched : entry.students.map((id) => seats.get(id)?.dataset.name ?? "?").join(", ") || "?";
  const when = timeText(entry.start) + (entry.end > entry.start ? `–${timeText(entry.end)}` : "");
  const text = Object.assign(document.createElement("div"), { textContent: `${when} · ${what}` });
  const warning = entry.warning && `${form.dataset.uncounted} ${entry.warning}`;
  if (warning) text.append(Object.assign(document.createElement("div"), { className: "small text-danger-emphasis", textContent: warning }));
  item.append(text);
  const undo = Object.assign(document.createElement("button"), { type: "button", className: "btn btn-sm btn-quiet", textContent: form.dataset.undo });
  undo.addEventListener("click", () => {
    if (visit?.key === entry.key) visit = null;
    if (watch?.key === entry.key) watch = null;
    remove(entry);
    if (!video) forgetTrial(entry);
    draw();
  });
  item.append(undo);
  return item;
}

function draw() {
  const saving = document.getElementById("saving");
  const uncounted = log.entries.filter((entry) => entry.warning);
  const saved = uncounted.length ? form.dataset.partly.replace("{}", uncounted.length) : form.dataset.saved;
  saving.textContent = log.waitingCount ? form.dataset.waiting.replace("{}", log.waitingCount) : saved;
  saving.className = `tag text-truncate ${log.waitingCount || uncounted.length ? "warn" : "good"}`;
  if (!list) return;
  for (const [id, seat] of seats) seat.setAttribute("aria-pressed", Boolean(visit?.students.includes(id)));
  left.disabled = !visit;
  if (begin) [begin.hidden, finish.hidden] = [Boolean(watch), !watch];
  const entries = log.entries.filter((entry) => !(video && entry.is_observing)).sort((a, b) => b.start - a.start);
  // Drawing the same list again could swallow a tap on one of its buttons.
  const outline = JSON.stringify(entries.map(({ key, revision, warning }) => [key, revision, warning]));
  if (outline !== shown) list.replaceChildren(...entries.map(line));
  shown = outline;
}

/** Notes that the observer has watched up to now. */
function keepWatching(time = now()) {
  watch = log.put({ start: time, ...watch, end: Math.max(time, watch?.end ?? 0), is_observing: true });
}

function tap(id) {
  const time = now();
  const isSoon = performance.now() - lastTap < SAME_VISIT_MILLISECONDS;
  if (visit && isSoon && (!video || Math.abs(time - visit.start) < SAME_VISIT_VIDEO_SECONDS)) {
    visit = log.put({ ...visit, students: [...new Set([...visit.students, id])] });
  } else {
    visit = log.put({ start: time, end: time, students: [id] });
  }
  lastTap = performance.now();
  keepWatching(time);
}

function onPress(button, handle) {
  button?.addEventListener("click", () => {
    handle();
    draw();
  });
}

for (const [id, seat] of seats) onPress(seat, () => tap(id));
onPress(begin, () => {
  keepWatching();
  navigator.wakeLock?.request().catch(() => {});
});
onPress(finish, () => {
  keepWatching();
  watch = visit = null;
});
onPress(left, () => {
  log.put({ ...visit, end: Math.max(visit.start, now()) });
  visit = null;
  keepWatching();
});

if (video) {
  let playedTo = 0;
  video.addEventListener("playing", () => keepWatching());
  video.addEventListener("pause", () => video.seeking || keepWatching());
  video.addEventListener("timeupdate", () => {
    if (video.seeking || video.paused) return;
    playedTo = now();
    if (!watch || playedTo - watch.end > 10) keepWatching();
  });
  // What is skipped was not observed.
  video.addEventListener("seeking", () => {
    if (watch && playedTo > watch.end) keepWatching(playedTo);
    watch = null;
    playedTo = 0;
  });
} else {
  // After a reload, observing goes on from the last tap.
  const latest = log.entries.filter((entry) => entry.is_observing).sort((a, b) => b.end - a.end)[0];
  if (navigation?.type === "reload" && latest && now() - latest.end < 600) watch = latest;
}
draw();
log.send();
