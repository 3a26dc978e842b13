import { byId, make, say } from "./page.js";
import { Track } from "./track.js";

// Browsers play no faster. Past it, a video steps from still to still.
const FASTEST = 16;
const DRIFT_SECONDS = 0.4;
const STILL_SECONDS = 0.02;
const BOX_GAP_SECONDS = 3;
const MOST_OUTLINED = 8;

/** One file, which is shown while the clock is within it. */
class Film {
  constructor(replay, video) {
    Object.assign(this, video, { replay, figure: document.querySelector(`[data-video="${video.id}"]`) });
    this.player = this.figure.querySelector("video");
    if (this.player?.error) this.#giveUp();
    this.player?.addEventListener("error", () => this.#giveUp());
    // A seek that came during the last one has been put off until now.
    this.player?.addEventListener("seeked", () => this.player.paused && this.follow());
    this.player?.addEventListener("loadedmetadata", () => this.follow());
  }

  get isOn() {
    const { time, length } = this.replay;
    return this.start <= time && (time < this.end || (time === length && length - this.end < 1));
  }

  get isRunning() {
    return this.isOn && this.player && !this.player.paused && !this.player.ended;
  }

  follow() {
    const { player, replay, isOn } = this;
    this.figure.hidden = !isOn;
    if (!player) return;
    const runs = isOn && replay.isPlaying && replay.speed <= FASTEST;
    if (!runs) player.pause();
    if (!isOn || !player.readyState) return;
    const wanted = Math.min(replay.time - this.start, player.duration);
    const drift = Math.abs(player.currentTime - wanted);
    if (runs ? drift > DRIFT_SECONDS * (this.leads ? 1 : replay.speed) : drift > STILL_SECONDS && !player.seeking) player.currentTime = wanted;
    if (!runs) return;
    if (player.playbackRate !== replay.speed) player.playbackRate = replay.speed;
    // An ended video would start again from its beginning. A pause rejects a play that has not begun.
    if (player.paused && wanted < player.duration - DRIFT_SECONDS) player.play().catch(() => {});
  }

  outline(boxes) {
    if (!this.player || !this.isOn) return;
    const outlines = this.replay.chosen.flatMap((person) => {
      const box = boxes.get(person)?.[this.id]?.at(this.replay.time - this.start);
      if (!box) return [];
      const [left, top, width, height] = box.map((pixels, index) => `${(100 * pixels) / (index % 2 ? this.height : this.width)}%`);
      const outline = make("div", {}, make("span", {}, person.name));
      Object.assign(outline.style, { left, top, width, height, borderColor: person.colour });
      return [outline];
    });
    this.figure.querySelector(".outlines").replaceChildren(...outlines);
  }

  #giveUp() {
    this.player = null;
    this.figure.replaceChildren(make("figcaption", { className: "blank" }, say("cannotPlay")));
  }
}

export class Videos {
  #boxes = new Map();

  constructor(replay) {
    this.films = replay.videos.map((video) => new Film(replay, video));
    if (!this.films.length) return;
    replay.watch(["time", "isPlaying", "speed"], () => this.#follow());
    replay.watch(["chosen"], () => {
      for (const person of replay.chosen.slice(0, MOST_OUTLINED)) this.#fetchBoxes(person);
      this.#follow();
    });
    byId("sound").addEventListener("change", () => this.#follow());
  }

  /** The moment that a running video has reached. The clock waits for it, so they cannot drift apart. */
  get time() {
    const film = this.films.find((each) => each.leads && each.isRunning);
    return film && film.start + film.player.currentTime;
  }

  #follow() {
    const leader = this.films.find((film) => film.isOn && film.player);
    for (const film of this.films) {
      film.leads = film === leader;
      if (film.player) film.player.muted = !film.leads || !byId("sound").checked;
      film.follow();
      film.outline(this.#boxes);
    }
    byId("no-video").hidden = this.films.some((film) => film.isOn);
  }

  async #fetchBoxes(person) {
    if (person.isTeacher || this.#boxes.has(person)) return;
    this.#boxes.set(person, {});
    const byVideo = await fetch(`?outline=${person.id}`).then((response) => response.json()).catch(() => null);
    if (!byVideo) return this.#boxes.delete(person);
    for (const [video, columns] of Object.entries(byVideo)) this.#boxes.get(person)[video] = new Track(columns, BOX_GAP_SECONDS);
    this.#follow();
  }
}
