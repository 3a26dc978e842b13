import { embedded, save, tell } from "./api.js";
import { EditableRows } from "./editable-rows.js";
import { Surface } from "./surface.js";

// Four points always fit exactly, so only a fifth can show an error.
const POINTS_THAT_ALWAYS_FIT = 4;
const POOR_FIT_METRES = 0.3;
const COLUMNS = ["image_x", "image_y", "x", "y"];

const room = embedded("plan-data");
const setup = embedded("setup-data");
const form = document.getElementById("points");
const frame = document.getElementById("picture");
const edges = { left: 0, top: 0, right: setup.width, bottom: setup.height };
const sides = [
  { surface: new Surface(frame, { edges, picture: frame.dataset.src }), names: ["image_x", "image_y"] },
  { surface: new Surface(document.getElementById("plan"), room), names: ["x", "y"] },
];
const points = new EditableRows(form, "point-row", draw);

const areas = setup.areas;
// The corners clicked so far, while an area is being marked.
let corners = null;

const asRecord = (names, values) => Object.fromEntries(names.map((name, index) => [name, values[index]]));
const lacking = (names) => points.rows.find((row) => Number.isNaN(points.read(row)[names[0]]));

function draw() {
  for (const { surface, names } of sides) {
    surface.clear();
    points.rows.forEach((row, index) => {
      const [x, y] = names.map((name) => points.read(row)[name]);
      const onMove = (...place) => points.write(row, asRecord(names, place));
      if (Number.isFinite(x + y)) surface.mark({ x, y, label: String(index + 1) }, { style: "point", onMove });
    });
  }
  for (const area of areas) sides[0].surface.box(area, { style: "ignored", label: form.dataset.ignored });
  for (const [x, y] of corners ?? []) sides[0].surface.mark({ x, y, label: "" }, { style: "point" });
  form.elements.unignore.hidden = !areas.length;
  const [inPicture, onPlan] = sides.map(({ names }) => lacking(names));
  const text = onPlan && !inPicture ? form.dataset.nextPlan : form.dataset.nextPicture;
  const number = (inPicture ?? onPlan)?.sectionRowIndex ?? points.rows.length;
  document.getElementById("next-step").textContent = corners ? form.dataset.nextCorner : text.replace("{}", number + 1);
}

function addCorner(corner) {
  if (corners.push(corner) < 2) return;
  const [[x, y], [otherX, otherY]] = corners;
  if (x !== otherX && y !== otherY) areas.push([Math.min(x, otherX), Math.min(y, otherY), Math.abs(x - otherX), Math.abs(y - otherY)]);
  corners = null;
}

for (const { surface, names } of sides) {
  surface.onClick((...place) => {
    if (corners && surface === sides[0].surface) addCorner(place);
    else points.write(lacking(names) ?? points.add({}), asRecord(names, place));
    points.changed();
  });
}
form.elements.add.addEventListener("click", () => points.add({}).querySelector("input").focus());
form.elements.ignore.addEventListener("click", () => {
  corners = corners ? null : [];
  draw();
});
form.elements.unignore.addEventListener("click", () => {
  areas.pop();
  points.changed();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const rows = points.rows.map((row) => COLUMNS.map((name) => points.read(row)[name]));
  const video = await save(form, "PATCH", { time: setup.time, floor_points: rows, ignored_areas: areas });
  if (!video) return;
  points.isSaved = true;
  if (!rows.length) return tell(form, form.dataset.none, "warning");
  const error = video.views.find((view) => view.time === setup.time).floor_error;
  const isPoor = error > POOR_FIT_METRES;
  const fit = rows.length > POINTS_THAT_ALWAYS_FIT ? form.dataset.error.replace("{}", error.toFixed(2)) : "";
  tell(form, [form.dataset.saved, fit, isPoor ? form.dataset.poor : ""].join(" "), isPoor ? "warning" : "success");
});

for (const seat of room.seats) sides[1].surface.mark(seat, { style: "backdrop" });
points.load(setup.points.map((point) => asRecord(COLUMNS, point)));
