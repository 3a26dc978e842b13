import { tell, warnBeforeLeaving } from "./api.js";

/** A form's table of inputs, which holds the truth; `draw` mirrors it on a picture after each change. */
export class EditableRows {
  constructor(form, templateId, draw) {
    this.form = form;
    this.body = form.querySelector("tbody");
    this.template = document.getElementById(templateId);
    this.draw = draw;
    this.isSaved = true;
    this.body.addEventListener("input", () => this.changed());
    this.body.addEventListener("click", (event) => {
      if (!event.target.matches(".btn-close")) return;
      event.target.closest("tr").remove();
      this.changed();
    });
    warnBeforeLeaving(() => !this.isSaved);
  }

  get rows() {
    return [...this.body.rows];
  }

  load(records) {
    this.body.replaceChildren();
    for (const record of records) this.#append(record);
    this.isSaved = true;
    this.draw();
  }

  add(record) {
    const row = this.#append(record);
    this.changed();
    return row;
  }

  read(row) {
    const value = (input) => (input.type === "number" ? input.valueAsNumber : input.value);
    return Object.fromEntries([...row.querySelectorAll("input")].map((input) => [input.name, value(input)]));
  }

  /** Does not draw again, so that a mark can be dragged. */
  write(row, record) {
    for (const input of row.querySelectorAll("input")) input.value = record[input.name] ?? input.value;
    this.isSaved = false;
    tell(this.form, "", "success");
  }

  changed() {
    this.isSaved = false;
    tell(this.form, "", "success");
    this.draw();
  }

  #append(record) {
    const row = this.body.appendChild(this.template.content.firstElementChild.cloneNode(true));
    this.write(row, record);
    return row;
  }
}
