// It imports nothing, since a downloaded reflection holds it whole.
const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
const TALLEST_PLAN = 720;
const ROOM_FOR_NAMES = 520;
const ON_PAPER = { width: 340, tallest: 470 };

const charts = JSON.parse(document.getElementById("chart-data").textContent);
const elements = document.querySelectorAll("[data-chart]");
const whosePath = document.getElementById("whose-path");
let isPrinting = false;

function adapted(trace, name, width) {
  if (trace.meta?.initials && width < ROOM_FOR_NAMES) {
    const size = Math.min(trace.marker.size, Math.max(10, width / 22));
    return { ...trace, text: trace.meta.initials, marker: { ...trace.marker, size } };
  }
  const chosen = name === "plan" && Number(whosePath?.value);
  return chosen && trace.meta?.person ? { ...trace, visible: trace.meta.person === chosen, opacity: 1 } : trace;
}

function draw(element) {
  const name = element.dataset.chart;
  const width = isPrinting ? ON_PAPER.width : element.clientWidth;
  const { data, layout } = structuredClone(charts[name]);
  const { aspect, below = 0 } = layout.meta ?? {};
  layout.height = aspect ? Math.min(TALLEST_PLAN, width * aspect + 16) + below : layout.height;
  if (isPrinting) Object.assign(layout, { height: Math.min(layout.height, ON_PAPER.tallest), font: { ...layout.font, size: 9 } });
  const isNew = !element.on;
  Plotly.react(element, data.map((trace) => adapted(trace, name, width)), { ...layout, width }, CONFIG);
  if (isNew) element.on("plotly_click", ({ points: [{ customdata }] }) => customdata && location.assign(customdata));
}

for (const element of elements) {
  let width = 0;
  new ResizeObserver(() => {
    if (element.clientWidth && width !== element.clientWidth && !isPrinting) requestAnimationFrame(() => draw(element));
    width = element.clientWidth;
  }).observe(element);
}
whosePath?.addEventListener("change", () => draw(document.querySelector('[data-chart="plan"]')));

if (document.querySelector(".sheet")) {
  for (const [event, printing] of [["beforeprint", true], ["afterprint", false]]) {
    addEventListener(event, () => {
      isPrinting = printing;
      for (const element of elements) if (!element.closest(".d-print-none")) draw(element);
    });
  }
}
document.getElementById("print")?.addEventListener("click", () => print());
