import { embedded } from "./api.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
const TALLEST_PLAN = 720;
const ROOM_FOR_NAMES = 520;

const charts = embedded("chart-data");
const whosePath = document.getElementById("whose-path");

function planFor(width) {
  const { data, layout } = charts.plan;
  const chosen = Number(whosePath?.value);
  const adapt = (trace) => {
    if (trace.meta.initials) return width < ROOM_FOR_NAMES ? { ...trace, text: trace.meta.initials } : trace;
    if (!chosen) return trace;
    return { ...trace, visible: trace.meta.person === chosen, opacity: 1 };
  };
  return { data: data.map(adapt), layout };
}

function draw(element) {
  const width = element.clientWidth;
  const { data, layout } = element.dataset.chart === "plan" ? planFor(width) : charts[element.dataset.chart];
  const height = layout.meta?.aspect ? Math.min(TALLEST_PLAN, width * layout.meta.aspect + 16) : layout.height;
  Plotly.react(element, data, { ...structuredClone(layout), width, height }, CONFIG);
}

for (const element of document.querySelectorAll("[data-chart]")) {
  let width;
  new ResizeObserver(() => {
    if (width !== element.clientWidth) requestAnimationFrame(() => draw(element));
    width = element.clientWidth;
  }).observe(element);
}
whosePath?.addEventListener("change", () => draw(document.querySelector('[data-chart="plan"]')));
