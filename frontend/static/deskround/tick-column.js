// Only where there is no answer yet: a no that was just chosen stays.
for (const button of document.querySelectorAll("[data-tick]")) {
  button.addEventListener("click", () => {
    for (const cell of document.querySelectorAll(`[data-column="${button.dataset.tick}"]`)) cell.value ||= "yes";
  });
}
