import { embedded } from "./api.js";
import { Surface } from "./surface.js";

const form = document.getElementById("names");
const svg = document.getElementById("frame");
const { width, height, seats } = embedded("picture-data");
const surface = new Surface(svg, { edges: { left: 0, top: 0, right: width, bottom: height }, picture: svg.dataset.src });
const fields = [...form.querySelectorAll(".sitters input")];
const buttons = [...form.querySelectorAll("#unseated [data-name]")];
const fieldOf = (seat) => form.elements[`seat-${seat.number}`];
const nextEmpty = (after) => [...fields.slice(fields.indexOf(after) + 1), ...fields].find((field) => !field.value && !field.disabled);
const closeUp = document.getElementById("close-up");
const away = document.getElementById("away");
let chosen;

function draw() {
  const given = new Set(fields.map((field) => field.value));
  surface.clear();
  // The large ones first, so that a child who is half hidden can still be chosen.
  for (const seat of seats.toSorted((one, other) => other.box[2] * other.box[3] - one.box[2] * one.box[3])) {
    const field = fieldOf(seat);
    if (field.disabled) continue;
    const style = field === chosen ? "chosen" : field.value && "named";
    surface.box(seat.box, { label: field.value.split(" ")[0] || `${seat.number + 1}`, style, onChoose: () => choose(field) });
    field.closest("li").classList.toggle("chosen", field === chosen);
  }
  const picture = chosen?.closest("li").querySelector("img");
  closeUp.hidden = !picture;
  if (picture) closeUp.src = picture.src;
  document.getElementById("skip").hidden = !chosen;
  for (const button of buttons) button.hidden = given.has(button.textContent);
  for (const label of form.querySelectorAll("#away label")) label.hidden = label.firstChild.disabled = given.has(label.dataset.name);
  if (away) away.hidden = buttons.every((button) => button.hidden);
}

function choose(field) {
  chosen = field;
  // On a phone the keyboard would cover the picture and the names.
  if (field && matchMedia("(pointer: fine)").matches) (field.focus({ preventScroll: true }), field.select());
  draw();
}

/** One name has one seat. Whoever had it takes the name that this seat had, so that a swap is one step. */
function give(field, name, before) {
  const other = name && fields.find((each) => each !== field && each.value === name);
  if (other) other.value = before;
  field.value = field.dataset.before = name;
  if (other) other.dataset.before = before;
}

function completed(typed) {
  const fitting = buttons.map((button) => button.textContent).filter((name) => name.toLowerCase().startsWith(typed.toLowerCase()));
  return typed && fitting.length === 1 ? fitting[0] : typed;
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    if (!chosen) return;
    give(chosen, button.textContent, "");
    choose(nextEmpty(chosen));
  });
}
for (const field of fields) {
  const settle = () => give(field, completed(field.value.trim()), field.dataset.before);
  field.dataset.before = field.value;
  field.addEventListener("focus", () => ((chosen = field), draw()));
  field.addEventListener("change", () => (settle(), setTimeout(draw)));
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    settle();
    choose(nextEmpty(field));
  });
}
document.getElementById("skip").addEventListener("click", () => choose(nextEmpty(chosen)));

/** A teacher who stays in one place for long has a seat too, which takes no child's name. */
function leaveOutTheTeacher() {
  const ticked = [...form.querySelectorAll(".walkers :checked")].map((box) => box.value);
  for (const field of fields) field.disabled = field.closest("li").hidden = ticked.includes(field.closest("li").dataset.card);
  if (!chosen || chosen.disabled) chosen = nextEmpty(null);
  draw();
}
for (const box of form.querySelectorAll(".walkers input")) box.addEventListener("change", leaveOutTheTeacher);
leaveOutTheTeacher();
