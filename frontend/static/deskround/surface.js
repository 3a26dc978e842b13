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

  showPicture(address) {
    this.svg.querySelector("image").setAttribute("href", address);
  }

  /** A box of left, top, width and height. With `onChoose`, it is a button. */
  box([left, top, width, height], { label = "", style = "", onChoose } = {}) {
    const box = add(this.marks, "g", { class: `box ${style}` });
    const [x, y] = [(left - this.edges.left) * this.scaleX, (top - this.edges.top) * this.scaleY];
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

  /** With `onMove`, the mark can be dragged. */
  mark({ x, y, label }, { style = "", onMove } = {}) {
    const mark = add(style === "backdrop" ? this.backdrop : this.marks, "g", { class: `mark ${style}` });
    add(mark, "circle", { r: style === "point" ? 9 : 13 });
    add(mark, "text").textContent = label.length > 4 ? `…${label.slice(-3)}` : label;
    add(mark, "title").textContent = label;
    const place = (x, y) =>
      mark.setAttribute("transform", `translate(${(x - this.edges.left) * this.scaleX} ${(y - this.edges.top) * this.scaleY})`);
    place(x, y);
    if (!onMove) return;
    mark.classList.add("movable");
    mark.addEventListener("pointerdown", (event) => mark.setPointerCapture(event.pointerId));
    mark.addEventListener("pointermove", (event) => {
      const { x, y, isInside } = this.#pointOf(event);
      if (!isInside || !mark.hasPointerCapture(event.pointerId)) return;
      place(x, y);
      onMove(x, y);
    });
  }

  #pointOf(event) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const { width, height } = this.svg.viewBox.baseVal;
    return {
      x: Number((this.edges.left + point.x / this.scaleX).toFixed(2)),
      y: Number((this.edges.top + point.y / this.scaleY).toFixed(2)),
      isInside: point.x >= 0 && point.x <= width && point.y >= 0 && point.y <= height,
    };
  }

  #drawMetreGrid({ width, height }) {
    for (let x = this.scaleX; x < width; x += this.scaleX) add(this.svg, "path", { class: "grid", d: `M${x} 0V${height}` });
    for (let y = this.scaleX; y < height; y += this.scaleX) add(this.svg, "path", { class: "grid", d: `M0 ${y}H${width}` });
  }
}
