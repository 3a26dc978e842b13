// An answer keeps the questions, which any other change clears, and hides only the outcome that it outdates.
document.getElementById("import").addEventListener("change", (event) => {
  if (!event.target.closest("#preview")) return;
  event.stopPropagation();
  document.getElementById("outcome").hidden = true;
  document.getElementById("preview-again").hidden = false;
}, { capture: true });
