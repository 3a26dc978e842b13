import { embedded } from "./api.js";

const form = document.getElementById("class-list");
const [table, body] = ["table", "tbody"].map((tag) => form.querySelector(tag));
// By name, so that a tick never passes to another child when a line is added above.
const ticked = Object.fromEntries(Object.entries(embedded("ticked")).map(([answer, names]) => [answer, new Set(names)]));
const names = () => form.elements.names.value.split("\n").map((line) => line.trim().replace(/\s+/g, " ")).filter(Boolean);

function row(name) {
  const made = document.getElementById("student-row").content.cloneNode(true);
  made.querySelector("th").textContent = name;
  for (const box of made.querySelectorAll("input")) {
    Object.assign(box, { value: name, checked: ticked[box.name].has(name), ariaLabel: `${box.dataset.label}: ${name}` });
  }
  return made;
}

function draw() {
  body.replaceChildren(...names().map(row));
  table.hidden = !body.rows.length;
}

form.elements.names.addEventListener("input", draw);
body.addEventListener("change", ({ target }) => ticked[target.name][target.checked ? "add" : "delete"](target.value));
for (const button of form.querySelectorAll("[data-all]")) {
  button.addEventListener("click", () => {
    ticked[button.dataset.all] = new Set(names());
    draw();
  });
}
draw();
