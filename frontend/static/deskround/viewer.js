import { Surface } from "./surface.js";

export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** One frame of the video with everyone's box, and a player that moves it. */
export class Viewer {
  constructor(element, { describe, onChoose }) {
    Object.assign(this, { element, describe, onChoose, time: 0, wanted: 0, request: 0 });
    const edges = { left: 0, top: 0, right: Number(element.dataset.width), bottom: Number(element.dataset.height) };
    this.surface = new Surface(element.querySelector("svg"), { edges, picture: "data:," });
    this.slider = element.querySelector("[type=range]");
    this.player = element.querySelector("video");
    this.slider.addEventListener("input", () => (element.querySelector("output").value = clock(this.slider.value)));
    this.slider.addEventListener("change", () => this.goTo(this.slider.valueAsNumber));
    this.player.addEventListener("pause", () => this.show(this.player.currentTime));
    this.player.addEventListener("seeked", () => this.player.paused && this.show(this.player.currentTime));
    this.goTo(this.slider.valueAsNumber);
  }

  goTo(time) {
    this.player.currentTime = time;
    return this.show(time);
  }

  /** With no time, it redraws the moment last asked for, whose boxes may still be on their way. */
  async show(wanted = this.wanted) {
    this.wanted = wanted;
    const request = ++this.request;
    const time = Math.min(wanted, Number(this.slider.max) - 0.001);
    const response = await fetch(`${this.element.dataset.boxes}?time=${time}`).catch(() => null);
    const boxes = response?.ok ? await response.json() : [];
    if (request !== this.request) return;
    this.time = this.slider.value = this.element.dataset.time = boxes[0]?.time ?? time;
    this.element.querySelector("output").value = clock(this.time);
    this.surface.showPicture(`${this.element.dataset.frame}?time=${this.time}`);
    this.surface.clear();
    // Small boxes go on top, or nobody behind a standing figure could be clicked.
    boxes.sort((one, other) => other.box[2] * other.box[3] - one.box[2] * one.box[3]);
    for (const { found_person: found, time, box } of boxes) {
      const look = this.describe(found);
      if (look) this.surface.box(box, { ...look, onChoose: () => this.onChoose(found, time) });
    }
  }
}
