const UNITS_ACROSS = 600;

function add(parent, tag, attributes = {}) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** A plan or a video frame, with marks on it. Its callers speak in the coordinates of `edges`. */
export class Surface {
  constructor(svg, { edges, picture }) {
    this.svg = svg;
    this.edges = edges;
    this.scaleX = UNITS_ACROSS / (edges.right - edges.left);
    this.scaleY = this.scaleX * Math.sign(edges.bottom - edges.top);
    const size = { width: UNITS_ACROSS, height: (edges.bottom - edges.top) * this.scaleY };
    svg.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
    add(svg, "rect", { class: "ground", ...size });
    if (picture) add(svg, "image", { href: picture, preserveAspectRatio: "none", ...size });
    else this.#drawMetreGrid(size);
    this.backdrop = add(svg, "g");
    this.marks = add(svg, "g");
  }

  onClick(handle) {
    this.svg.classList.add("editable");
    this.svg.addEventListener("pointerdown", (event) => (this.pressedMark = event.target.closest(".movable")));
    this.svg.addEventListener("click", (event) => {
      const { x, y, isInside } = this.#pointOf(event);
      if (isInside && !this.pressedMark) handle(x, y);
    });
  }

  /** While `shape` gives "area" or "line", a drag over the ground draws one and then hands over its two ends. */
  onDrag(shape, handle) {
    this.svg.addEventListener("pointerdown", (event) => {
      const from = this.#pointOf(event);
      if (!shape() || !from.isInside || event.target.closest(".movable")) return;
      event.preventDefault();
      let ends = { x1: from.x, y1: from.y, x2: from.x, y2: from.y };
      const band = this[shape()](ends);
      this.#follow(
        this.svg,
        event,
        ({ x, y }) => band.place((ends = { ...ends, x2: x, y2: y })),
        () => (band.element.remove(), handle(ends)),
      );
    });
  }

  line(ends) {
    const element = add(this.marks, "path", { class: "ruler" });
    const place = ({ x1, y1, x2, y2 }) => element.setAttribute("d", `M${this.#drawnAt(x1, y1)}L${this.#drawnAt(x2, y2)}`);
    place(ends);
    return { element, place };
  }

  /** A rectangle between two corners. With `onChange`, it and its corners can be dragged. */
  area({ name = "", x1, y1, x2, y2 }, { onChange } = {}) {
    const element = add(this.marks, "g", { class: "area" });
    const [rect, text] = [add(element, "rect"), add(element, "text")];
    text.textContent = name;
    let corners;
    let handles = [];
    const place = (moved) => {
      corners = { ...corners, ...moved };
      const ends = [[corners.x1, corners.y1], [corners.x2, corners.y2]];
      const [[ax, ay], [bx, by]] = ends.map((end) => this.#drawnAt(...end));
      const box = { x: Math.min(ax, bx), y: Math.min(ay, by), width: Math.abs(bx - ax), height: Math.abs(by - ay) };
      for (const [key, value] of Object.entries(box)) rect.setAttribute(key, value);
      text.setAttribute("transform", `translate(${box.x + 12} ${box.y + 18})`);
      handles.forEach((moveHandle, index) => moveHandle(...ends[index]));
    };
    place({ x1, y1, x2, y2 });
    if (!onChange) return { element, place };
    const change = (moved) => (place(moved), onChange(corners));
    handles = [1, 2].map((end) => {
      const onMove = (x, y) => change({ [`x${end}`]: x, [`y${end}`]: y });
      return this.mark({ x: corners[`x${end}`], y: corners[`y${end}`], label: "" }, { style: "point", onMove });
    });
    rect.classList.add("movable");
    rect.addEventListener("pointerdown", (event) => {
      const [from, before] = [this.#pointOf(event), Object.entries(corners)];
      const shifted = (to) => before.map(([key, value]) => [key, Number((value + to[key[0]] - from[key[0]]).toFixed(2))]);
      this.#follow(rect, event, (to) => change(Object.fromEntries(shifted(to))));
    });
    return { element, place };
  }

  showPicture(address) {
    this.svg.querySelector("image").setAttribute("href", address);
  }

  /** A box of left, top, width and height. With `onChoose`, it is a button. */
  box([left, top, width, height], { label = "", style = "", onChoose } = {}) {
    const box = add(this.marks, "g", { class: `box ${style}` });
    const [x, y] = this.#drawnAt(left, top);
    add(box, "rect", { x, y, width: width * this.scaleX, height: height * this.scaleY });
    add(box, "text", { x: x + (width * this.scaleX) / 2, y: Math.max(y - 2, 7) }).textContent = label;
    if (!onChoose) return;
    for (const [name, value] of Object.entries({ role: "button", tabindex: 0, "aria-label": label })) box.setAttribute(name, value);
    box.addEventListener("click", onChoose);
    box.addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), onChoose()));
  }

  clear() {
    this.marks.replaceChildren();
  }

  /** With `onMove`, the mark can be dragged. Gives a function that moves it. */
  mark({ x, y, label }, { style = "", onMove } = {}) {
    const mark = add(style === "backdrop" ? this.backdrop : this.marks, "g", { class: `mark ${style}` });
    add(mark, "circle", { r: style === "point" ? 9 : 13 });
    add(mark, "text").textContent = label.length > 4 ? `…${label.slice(-3)}` : label;
    add(mark, "title").textContent = label;
    const place = (x, y) => mark.setAttribute("transform", `translate(${this.#drawnAt(x, y)})`);
    place(x, y);
    if (!onMove) return place;
    mark.classList.add("movable");
    mark.addEventListener("pointerdown", (event) => this.#follow(mark, event, ({ x, y }) => (place(x, y), onMove(x, y))));
    return place;
  }

  #follow(element, press, onMove, onEnd) {
    const dragging = new AbortController();
    const listen = (type, handle) => element.addEventListener(type, handle, { signal: dragging.signal });
    element.setPointerCapture(press.pointerId);
    listen("pointermove", (event) => onMove(this.#pointOf(event)));
    for (const type of ["pointerup", "pointercancel"]) listen(type, () => (dragging.abort(), onEnd?.()));
  }

  #drawnAt(x, y) {
    return [(x - this.edges.left) * this.scaleX, (y - this.edges.top) * this.scaleY];
  }

  /** A point beyond an edge is put on it. */
  #pointOf(event) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const { width, height } = this.svg.viewBox.baseVal;
    return {
      x: Number((this.edges.left + Math.min(Math.max(point.x, 0), width) / this.scaleX).toFixed(2)),
      y: Number((this.edges.top + Math.min(Math.max(point.y, 0), height) / this.scaleY).toFixed(2)),
      isInside: point.x >= 0 && point.x <= width && point.y >= 0 && point.y <= height,
    };
  }

  #drawMetreGrid({ width, height }) {
    for (let x = this.scaleX; x < width; x += this.scaleX) add(this.svg, "path", { class: "grid", d: `M${x} 0V${height}` });
    for (let y = this.scaleX; y < height; y += this.scaleX) add(this.svg, "path", { class: "grid", d: `M0 ${y}H${width}` });
  }
}
