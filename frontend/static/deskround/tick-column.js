for (const button of document.querySelectorAll("[data-tick]")) {
  button.addEventListener("click", () => {
    for (const box of document.querySelectorAll(`[data-column="${button.dataset.tick}"]`)) box.checked = true;
  });
}
