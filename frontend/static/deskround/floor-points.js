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
  const [inPicture, onPlan] = sides.map(({ names }) => lacking(names));
  const text = onPlan && !inPicture ? form.dataset.nextPlan : form.dataset.nextPicture;
  const number = (inPicture ?? onPlan)?.sectionRowIndex ?? points.rows.length;
  document.getElementById("next-step").textContent = text.replace("{}", number + 1);
}

for (const { surface, names } of sides) {
  surface.onClick((...place) => {
    points.write(lacking(names) ?? points.add({}), asRecord(names, place));
    points.changed();
  });
}
form.elements.add.addEventListener("click", () => points.add({}).querySelector("input").focus());

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const rows = points.rows.map((row) => COLUMNS.map((name) => points.read(row)[name]));
  const video = await save(form, "PATCH", { floor_points: rows });
  if (!video) return;
  points.isSaved = true;
  const isPoor = video.floor_error > POOR_FIT_METRES;
  const fit = rows.length > POINTS_THAT_ALWAYS_FIT ? form.dataset.error.replace("{}", video.floor_error.toFixed(2)) : "";
  tell(form, [form.dataset.saved, fit, isPoor ? form.dataset.poor : ""].join(" "), isPoor ? "warning" : "success");
});

for (const seat of room.seats) sides[1].surface.mark(seat, { style: "backdrop" });
points.load(setup.points.map((point) => asRecord(COLUMNS, point)));
