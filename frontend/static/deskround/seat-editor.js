import { embedded, save, tell } from "./api.js";
import { EditableRows } from "./editable-rows.js";
import { Surface } from "./surface.js";

const room = embedded("plan-data");
const { left, right, top, bottom } = room.edges;
const form = document.getElementById("seats");
const plan = new Surface(document.getElementById("plan"), room);
const seats = new EditableRows(form, "seat-row", draw);

function draw() {
  plan.clear();
  for (const row of seats.rows) {
    const seat = seats.read(row);
    if (Number.isFinite(seat.x + seat.y)) plan.mark(seat, { onMove: (x, y) => seats.write(row, { x, y }) });
  }
}

function addSeat(x, y) {
  const taken = new Set(seats.rows.map((row) => seats.read(row).label));
  let number = 1;
  while (taken.has(String(number))) number++;
  return seats.add({ label: number, x: x.toFixed(2), y: y.toFixed(2) });
}

plan.onClick(addSeat);
form.elements.add.addEventListener("click", () => addSeat((left + right) / 2, (top + bottom) / 2).querySelector("[name=label]").focus());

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

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const saved = await save(form, "POST", seats.rows.map(seats.read).map((seat) => ({ ...seat, id: seat.id || null })));
  if (!saved) return;
  seats.load(saved.seats);
  tell(form, form.dataset.saved, "success");
});

seats.load(room.seats);
