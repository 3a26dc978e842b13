import { clamp, clock } from "./page.js";

export const INK = "#212529";
export const MUTED = "#5f676e";
const GRID = "#e6e9ec";
const PLAYHEAD = "#b8440a";
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const TICK_PIXELS = 62;
const DRAG_PIXELS = 6;

/** A sharp canvas in two layers. The still one is kept, so a frame costs the same however long the lesson is. */
export class Sheet {
  #still = document.createElement("canvas");
  #isStale = true;
  #frame = null;

  constructor(canvas, { drawStill, drawMoving }) {
    Object.assign(this, { canvas, drawStill, drawMoving });
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  redraw() {
    this.#isStale = true;
    this.move();
  }

  move() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#draw();
    });
  }

  #draw() {
    if (this.#isStale) [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    if (!this.width || !this.height) return;
    if (this.#isStale) {
      this.drawStill(this.#prepare(this.#still));
      this.#prepare(this.canvas);
      this.#isStale = false;
    }
    const pen = this.canvas.getContext("2d");
    pen.save();
    pen.clearRect(0, 0, this.width, this.height);
    pen.drawImage(this.#still, 0, 0, this.width, this.height);
    this.drawMoving(pen);
    pen.restore();
  }

  #prepare(canvas) {
    [canvas.width, canvas.height] = [this.width, this.height].map((side) => Math.ceil(side * devicePixelRatio));
    const pen = canvas.getContext("2d");
    pen.scale(canvas.width / this.width, canvas.height / this.height);
    return Object.assign(pen, { lineCap: "round", lineJoin: "round", textBaseline: "middle" });
  }
}

export function label(pen, text, x, y, { colour = INK, align = "center", weight = 400, halo = false, room = Infinity } = {}) {
  Object.assign(pen, { font: `${weight} 11px system-ui, sans-serif`, textAlign: align, fillStyle: colour });
  const letters = [...text];
  const fitting = Math.floor((letters.length * room) / pen.measureText(text).width);
  if (fitting < Math.min(4, letters.length)) return;
  const shown = fitting < letters.length ? `${letters.slice(0, fitting - 2).join("")}…` : text;
  if (halo) Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3 }).strokeText(shown, x, y);
  pen.fillText(shown, x, y);
}

export function block(pen, colour, ...box) {
  pen.fillStyle = colour;
  pen.fillRect(...box);
}

export function disc(pen, [x, y], radius, { fill, stroke, width = 1.5 }) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (fill) Object.assign(pen, { fillStyle: fill }).fill();
  if (stroke) Object.assign(pen, { strokeStyle: stroke, lineWidth: width }).stroke();
}

export function diamond(pen, [x, y], radius, fill, stroke) {
  pen.beginPath();
  for (const [across, down] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) pen.lineTo(x + across * radius, y + down * radius);
  pen.closePath();
  Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: 1.2 }).fill();
  pen.stroke();
}

/** Time from left to right across a sheet. A click goes to a moment, and a drag chooses a stretch. */
export class TimeAxis {
  #dragged = null;

  constructor(sheet, replay) {
    Object.assign(this, { sheet, replay });
    const { canvas } = sheet;
    const momentOf = (event) => Math.round(this.timeAt(event.offsetX));
    let pressed = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      pressed = { x: event.offsetX, time: momentOf(event) };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!pressed) return;
      const [start, end] = [pressed.time, momentOf(event)].sort((one, other) => one - other);
      this.#dragged = Math.abs(event.offsetX - pressed.x) > DRAG_PIXELS && start < end ? { start, end } : null;
      sheet.move();
    });
    canvas.addEventListener("pointerup", () => {
      if (this.#dragged) replay.set({ stretch: this.#dragged, time: this.#dragged.start });
      else if (pressed) replay.seek(pressed.time);
    });
    canvas.addEventListener("lostpointercapture", () => {
      pressed = this.#dragged = null;
      sheet.move();
    });
  }

  xOf(time) {
    return this.left + ((time - this.start) / (this.end - this.start)) * (this.right - this.left);
  }

  timeAt(x) {
    return this.start + clamp((x - this.left) / (this.right - this.left), 0, 1) * (this.end - this.start);
  }

  /** Lays it out, and draws its lines and the times below `bottom`. */
  draw(pen, { start, end }, left, bottom) {
    Object.assign(this, { start, end, left, bottom, right: this.sheet.width - 8 });
    const step = TICK_SECONDS.find((seconds) => this.xOf(start + seconds) - left >= TICK_PIXELS) ?? end;
    for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
      block(pen, GRID, this.xOf(time), 0, 1, bottom);
      label(pen, clock(time), clamp(this.xOf(time), 14, this.sheet.width - 18), bottom + 8, { colour: MUTED });
    }
  }

  drawPlayhead(pen) {
    const { time } = this.replay;
    if (this.#dragged) {
      const [from, to] = [this.xOf(this.#dragged.start), this.xOf(this.#dragged.end)];
      block(pen, "#1f6f7833", from, 0, to - from, this.bottom);
    }
    if (this.start <= time && time <= this.end) block(pen, PLAYHEAD, this.xOf(time) - 1, 0, 2, this.bottom);
  }
}
