import { clamp, throttled } from "./page.js";
import { Track } from "./track.js";

const VIEWS = ["plan", "paths", "heat"];
// Safari refuses more than a hundred changes of address in thirty seconds.
const ADDRESS_MILLISECONDS = 350;
// A link gives whole seconds, and something that took no time must last long enough to be read.
const LEAD_SECONDS = 1;
const SHORTEST_SECONDS = 5;

/** The lesson, the one clock, and what the user has chosen. Every part of the page watches it. */
export class Replay {
  #watchers = [];

  constructor({ people, tracks, ...lesson }, speeds) {
    Object.assign(this, lesson);
    this.people = people.map((each) => ({ ...each, track: tracks[each.id] && new Track(tracks[each.id], this.maxGap) }));
    this.person = new Map(this.people.map((each) => [each.id, each]));
    this.hasPaths = this.people.some((each) => each.track);
    this.length = Math.ceil(this.events.reduce((last, event) => Math.max(last, event.end), Math.max(this.recorded.end, 1)));
    this.usualSpeed = this.videos.some((video) => video.address) ? 1 : 8;
    this.isPlaying = false;
    this.#readAddress(speeds);
    const writeAddress = throttled(() => this.#writeAddress(), ADDRESS_MILLISECONDS);
    this.#watchers.push({ keys: ["time", "chosen", "stretch", "view", "speed"], react: writeAddress });
  }

  /** Calls `react` now, and after any of those keys has changed. */
  watch(keys, react) {
    this.#watchers.push({ keys, react });
    react();
  }

  set(changes) {
    const changed = Object.keys(changes).filter((key) => changes[key] !== this[key]);
    Object.assign(this, changes);
    for (const { keys, react } of this.#watchers) if (keys.some((key) => changed.includes(key))) react();
  }

  seek(time) {
    this.set({ time: clamp(time, 0, this.length) });
  }

  toggle(person) {
    this.set({ chosen: this.people.filter((each) => this.chosen.includes(each) !== (each === person)) });
  }

  get isWhole() {
    return this.stretch.start === 0 && this.stretch.end === this.length;
  }

  /** A visit takes two, so teachers stay in view whoever is chosen. */
  isFollowed(person) {
    return person.isTeacher || !this.chosen.length || this.chosen.includes(person);
  }

  studentsOf(event) {
    return event.students.map((id) => this.person.get(id)).filter(Boolean);
  }

  concernsChosen(event) {
    if (!this.chosen.length || !(event.teacher || event.students.length)) return true;
    return this.chosen.some(({ id }) => id === event.teacher || event.students.includes(id));
  }

  get eventsNow() {
    const { time } = this;
    return this.events.filter(({ start, end }) => start - LEAD_SECONDS < time && time <= Math.max(end, start + SHORTEST_SECONDS));
  }

  #readAddress(speeds) {
    const query = new URLSearchParams(location.search);
    const number = (name) => (/^\d+(\.\d+)?$/.test(query.get(name)) ? Number(query.get(name)) : undefined);
    const moment = (name) => (number(name) <= this.length ? number(name) : undefined);
    const [start, end] = [moment("from") ?? 0, moment("to") ?? this.length];
    const ids = (query.get("people") ?? "").split(",");
    this.stretch = start < end ? { start, end } : { start: 0, end: this.length };
    this.time = moment("t") ?? Math.max(this.stretch.start, this.recorded.start);
    this.chosen = this.people.filter((each) => ids.includes(String(each.id)));
    this.view = this.hasPaths && VIEWS.includes(query.get("view")) ? query.get("view") : "plan";
    this.speed = speeds.includes(number("speed")) ? number("speed") : this.usualSpeed;
  }

  #writeAddress() {
    const tenths = (seconds) => Math.round(seconds * 10) / 10;
    const parts = [
      `t=${tenths(this.time)}`,
      this.chosen.length && `people=${this.chosen.map((each) => each.id)}`,
      !this.isWhole && `from=${tenths(this.stretch.start)}&to=${tenths(this.stretch.end)}`,
      this.view !== "plan" && `view=${this.view}`,
      this.speed !== this.usualSpeed && `speed=${this.speed}`,
    ];
    history.replaceState(null, "", `?${parts.filter(Boolean).join("&")}`);
  }
}
