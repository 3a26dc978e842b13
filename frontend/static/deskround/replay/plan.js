import { heatColour } from "./heat.js";
import { byId, clamp, clock, namesOf, say, span } from "./page.js";
import { block, diamond, disc, INK, label, MUTED, Sheet } from "./sheet.js";

export const MARGIN = 16;
const TRAIL_SECONDS = 30;
// Within this, a trail would only show the sensor's jitter.
const STILL_METRES = 0.7;
const DIMMED = 0.3;
const CLICK_PIXELS = 20;
const NAMED_FROM_PIXELS_PER_METRE = 36;

/** How a room fits a sheet: pixels per metre, and the pixel of any place. */
export function fit({ left, right, top, bottom }, width, height) {
  const [across, down] = [right - left, Math.abs(bottom - top)];
  const scale = Math.min((width - 2 * MARGIN) / across, (height - 2 * MARGIN) / down);
  const box = [(width - across * scale) / 2, (height - down * scale) / 2, across * scale, down * scale];
  const downwards = Math.sign(bottom - top) * scale;
  return { scale, box, place: (x, y) => [box[0] + (x - left) * scale, box[1] + (y - top) * downwards] };
}

export class Plan {
  #marks = [];

  constructor(replay) {
    const [canvas, { room }] = [byId("plan"), replay];
    this.replay = replay;
    this.sheet = new Sheet(canvas, { drawStill: (pen) => this.#drawRoom(pen), drawMoving: (pen) => this.#drawPeople(pen) });
    canvas.style.setProperty("--aspect", (room.right - room.left) / Math.abs(room.bottom - room.top));
    this.picture = Object.assign(new Image(), { onload: () => this.sheet.redraw() });
    if (room.picture) this.picture.src = room.picture;
    replay.watch(["view", "chosen", "stretch", "events", "heat"], () => this.sheet.redraw());
    replay.watch(["time"], () => this.sheet.move());
    canvas.addEventListener("click", (event) => this.#personAt(event) && replay.toggle(this.#personAt(event)));
    canvas.addEventListener("pointermove", (event) => {
      canvas.title = this.#personAt(event)?.name ?? "";
      canvas.style.cursor = canvas.title ? "pointer" : "";
    });
  }

  #personAt({ offsetX, offsetY }) {
    const distance = ({ point }) => Math.hypot(point[0] - offsetX, point[1] - offsetY);
    const near = this.#marks.filter((mark) => distance(mark) < CLICK_PIXELS);
    return near.sort((one, other) => distance(one) - distance(other))[0]?.person;
  }

  #drawRoom(pen) {
    const { replay, sheet } = this;
    const { box } = Object.assign(this, fit(replay.room, sheet.width, sheet.height));
    pen.globalAlpha = 0.6;
    if (this.picture.naturalWidth) pen.drawImage(this.picture, ...box);
    Object.assign(pen, { globalAlpha: 1, strokeStyle: "#adb5bd" }).strokeRect(...box);
    for (const { seat, track } of replay.people) {
      if (seat && track) block(pen, "#c4cbd1", ...this.place(...seat).map((middle) => middle - 3), 6, 6);
    }
    if (replay.view === "paths") this.#drawPaths(pen);
    const legend = replay.view === "heat" ? this.#drawHeat(pen) : say(replay.hasPaths ? `${replay.view}Legend` : "seatsLegend");
    byId("legend").textContent = legend;
  }

  #drawPaths(pen) {
    const { people, events, person, stretch, chosen } = this.replay;
    for (const each of people.toReversed()) {
      if (!each.track || !this.replay.isFollowed(each)) continue;
      Object.assign(pen, { strokeStyle: each.colour, lineWidth: 1.2, globalAlpha: chosen.includes(each) ? 0.8 : 0.4 });
      each.track.stroke(pen, stretch.start, stretch.end, this.place, 0.3 * this.scale);
    }
    pen.globalAlpha = 0.25;
    for (const stop of events.filter((event) => event.kind === "stop")) {
      const seconds = Math.min(stop.end, stretch.end) - Math.max(stop.start, stretch.start);
      const fill = person.get(stop.teacher)?.colour;
      if (seconds > 0) disc(pen, this.place(...stop.place), Math.min(20, 1.2 * Math.sqrt(seconds)), { fill });
    }
  }

  /** Gives its legend. */
  #drawHeat(pen) {
    if (!this.replay.heat) return "";
    const { squares, metres, people: heated, stretch, hasFailed } = this.replay.heat;
    if (hasFailed) return say("heatFailed");
    const side = metres * this.scale;
    for (const { place, seconds } of squares) {
      block(pen, heatColour(seconds / squares[0].seconds), ...this.place(...place).map((middle) => middle - side / 2), side, side);
    }
    const people = heated.length > 3 ? say("several", { count: heated.length }) : namesOf(heated);
    const values = { people, stretch: span(stretch), most: clock(squares[0]?.seconds) };
    return say(squares.length ? "heatLegend" : "noHeat", values);
  }

  #drawPeople(pen) {
    const { replay } = this;
    const visits = replay.eventsNow.filter((event) => event.isCounted);
    const visited = new Set(visits.flatMap((event) => event.students));
    const radius = clamp(0.13 * this.scale, 4, 8);
    // Those who matter most are drawn last, on top.
    const rank = (person) => 2 * replay.chosen.includes(person) + Boolean(person.isTeacher);
    this.#marks = replay.people
      .toSorted((one, other) => rank(one) - rank(other))
      .map((person) => ({ person, seen: person.track?.at(replay.time) }))
      .filter(({ person, seen }) => seen || (person.seat && (!person.track || replay.chosen.includes(person))))
      .map(({ person, seen }) => ({ person, seen, point: this.place(...(seen ?? person.seat)) }));
    if (replay.view === "plan") {
      for (const person of replay.people) if (person.track && replay.isFollowed(person)) this.#drawTrail(pen, person);
    }
    for (const { person, seen, point } of this.#marks) {
      const isChosen = replay.chosen.includes(person);
      pen.globalAlpha = 0.3;
      if (isChosen) disc(pen, point, 2.6 * radius, { fill: person.colour });
      pen.globalAlpha = replay.isFollowed(person) ? 1 : DIMMED;
      if (visited.has(person.id)) disc(pen, point, radius + 4, { stroke: INK, width: 2 });
      if (person.isTeacher) diamond(pen, point, 1.7 * radius, person.colour, "#fff");
      else if (seen) disc(pen, point, radius, { fill: person.colour, stroke: "#fff" });
      else if (!person.track) disc(pen, point, radius - 1, { fill: "#fff", stroke: person.colour, width: 2.5 });
    }
    for (const { person, seen, point } of this.#marks) {
      const standsOut = rank(person) > 0;
      if (!standsOut && !visited.has(person.id) && this.scale < NAMED_FROM_PIXELS_PER_METRE) continue;
      const name = standsOut ? person.name : person.name.split(" ")[0];
      const text = person.track && !seen ? `${name} (${say("notSeen")})` : name;
      const look = { halo: true, weight: standsOut ? 700 : 400, colour: standsOut ? INK : MUTED, room: standsOut ? 150 : this.scale };
      pen.globalAlpha = replay.isFollowed(person) ? 1 : 2 * DIMMED;
      label(pen, text, point[0], point[1] + (person.isTeacher ? -1.7 * radius - 7 : radius + 10), look);
    }
  }

  #drawTrail(pen, { track, colour, isTeacher }) {
    const { time } = this.replay;
    const last = track.indexAt(time);
    let reach = 0;
    track.each(time - TRAIL_SECONDS, time, (index) => {
      reach = Math.max(reach, Math.hypot(track.x[index] - track.x[last], track.y[index] - track.y[last]));
    });
    if (reach < STILL_METRES) return;
    Object.assign(pen, { strokeStyle: colour, lineWidth: isTeacher ? 3 : 2 });
    track.each(time - TRAIL_SECONDS, time, (index) => {
      if (!track.leadsOn(index)) return;
      pen.globalAlpha = 0.7 * Math.max(0, 1 - (time - track.times[index]) / TRAIL_SECONDS);
      pen.beginPath();
      pen.moveTo(...this.place(track.x[index], track.y[index]));
      pen.lineTo(...this.place(...track.at(Math.min(time, track.times[index + 1]))));
      pen.stroke();
    });
  }
}
