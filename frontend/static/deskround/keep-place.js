// Charts take up their room after the browser has scrolled to the part that the address names.
const target = document.getElementById(location.hash.slice(1));
if (target) {
  const observer = new ResizeObserver(() => target.scrollIntoView({ block: target.matches("tr") ? "center" : "start", behavior: "instant" }));
  observer.observe(document.querySelector(".sheet"));
  for (const event of ["wheel", "pointerdown", "keydown"]) addEventListener(event, () => observer.disconnect(), { once: true });
}
