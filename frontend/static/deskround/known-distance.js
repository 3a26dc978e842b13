import { embedded } from "./api.js";
import { Surface } from "./surface.js";

const fields = document.getElementById("distance").elements;
const svg = document.getElementById("frame");
const { width, height } = embedded("picture-data");
const surface = new Surface(svg, { edges: { left: 0, top: 0, right: width, bottom: height }, picture: svg.dataset.src });
let clicks = 0;

surface.onClick((x, y) => {
  const end = (clicks++ % 2) + 1;
  if (end === 1) surface.clear();
  [fields[`x${end}`].value, fields[`y${end}`].value] = [x, y];
  surface.mark({ x, y, label: `${end}` }, { style: "point" });
  if (end === 2) fields.metres.focus();
});
