import { embedded, save, tell } from "./api.js";
import { EditableRows } from "./editable-rows.js";
import { Surface } from "./surface.js";

const SMALLEST_DRAG_METRES = 0.2;

const room = embedded("plan-data");
const { left, right, top, bottom } = room.edges;
const [seatsForm, zonesForm, scaleForm, tools] = ["seats", "zones", "scale", "tools"].map((id) => document.getElementById(id));
const plan = new Surface(document.getElementById("plan"), room);
const seats = new EditableRows(seatsForm, "seat-row", draw);
const zones = new EditableRows(zonesForm, "zone-row", draw);
const tool = () => tools.elements.tool.value;
let ruler = null;

function draw() {
  plan.clear();
  for (const row of zones.rows) {
    const zone = zones.read(row);
    const onChange = tool() === "zones" ? (corners) => zones.write(row, corners) : null;
    if (Number.isFinite(zone.x1 + zone.y1 + zone.x2 + zone.y2)) plan.area(zone, { onChange });
  }
  const groups = [...new Set(seats.rows.map((row) => seats.read(row).group).filter(Boolean))];
  for (const row of seats.rows) {
    const seat = seats.read(row);
    const onMove = tool() === "seats" ? (x, y) => seats.write(row, { x, y }) : null;
    const style = seat.group ? `group-${groups.indexOf(seat.group) % 6}` : "";
    if (Number.isFinite(seat.x + seat.y)) plan.mark(tool() === "groups" ? { ...seat, label: seat.group } : seat, { onMove, style });
  }
  if (ruler && tool() === "scale") plan.line(ruler);
  for (const part of document.querySelectorAll("[data-tools]")) part.hidden = !part.dataset.tools.includes(tool());
}

function firstFree(rows, field, nameOf) {
  const taken = new Set(rows.rows.map((row) => rows.read(row)[field]));
  let number = 1;
  while (taken.has(nameOf(number))) number++;
  return nameOf(number);
}

const addSeat = (x, y) => seats.add({ label: firstFree(seats, "label", String), x: x.toFixed(2), y: y.toFixed(2) });
const addZone = (corners) => zones.add({ name: firstFree(zones, "name", (number) => `${zonesForm.dataset.zone} ${number}`), ...corners }).querySelector("input").select();

function group({ x1, y1, x2, y2 }) {
  const isInside = ({ x, y }) => (x - x1) * (x - x2) <= 0 && (y - y1) * (y - y2) <= 0;
  const name = firstFree(seats, "group", (number) => (number <= 26 ? String.fromCharCode(64 + number) : String(number)));
  for (const row of seats.rows.filter((row) => isInside(seats.read(row)))) seats.write(row, { group: name });
  seats.changed();
}

function measure(line) {
  ruler = line;
  scaleForm.elements.metres_now.value = Math.hypot(line.x2 - line.x1, line.y2 - line.y1).toFixed(2);
  scaleForm.elements.metres.focus();
  draw();
}

plan.onClick((x, y) => tool() === "seats" && addSeat(x, y));
plan.onDrag(
  () => ({ groups: "area", zones: "area", scale: "line" })[tool()],
  (drag) => Math.hypot(drag.x2 - drag.x1, drag.y2 - drag.y1) >= SMALLEST_DRAG_METRES && { groups: group, zones: addZone, scale: measure }[tool()](drag),
);
tools.addEventListener("change", draw);
seatsForm.elements.add.addEventListener("click", () => addSeat((left + right) / 2, (top + bottom) / 2).querySelector("[name=label]").focus());
zonesForm.elements.add.addEventListener("click", () => addZone({ x1: left, y1: top, x2: right, y2: ((3 * top + bottom) / 4).toFixed(2) }));

document.getElementById("grid").addEventListener("submit", (event) => {
  event.preventDefault();
  const [rows, columns] = ["rows", "columns"].map((name) => event.target.elements[name].valueAsNumber);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      // The top quarter is left free for the board and the teacher.
      addSeat(left + ((right - left) * (column + 1)) / (columns + 1), top + (bottom - top) * (0.25 + (0.7 * (row + 0.5)) / rows));
    }
  }
});

for (const [form, rows] of [[seatsForm, seats], [zonesForm, zones]]) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const saved = await save(form, "POST", rows.rows.map(rows.read).map((record) => ({ ...record, id: record.id || null })));
    if (!saved) return;
    rows.load(saved[form.getAttribute("id")]);
    tell(form, form.dataset.saved, "success");
  });
}

scaleForm?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!seats.isSaved || !zones.isSaved) return tell(scaleForm, scaleForm.dataset.unsaved, "danger");
  const { metres_now, metres, moves_seats } = scaleForm.elements;
  if (await save(scaleForm, "POST", { metres_now: metres_now.value, metres: metres.value, moves_seats: moves_seats.checked })) location.reload();
});

seats.load(room.seats);
zones.load(room.zones);
