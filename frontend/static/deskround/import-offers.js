const form = document.getElementById("import");

form.addEventListener("click", ({ target }) => {
  const answer = target.dataset.answerAll;
  if (!answer) return;
  for (const select of form.querySelectorAll("#offers select")) {
    // Between "Choose…" and "Someone new" stand the children who fit.
    const fitting = select.length - 2;
    if (select.value || (answer === "same" && fitting > 1)) continue;
    select.selectedIndex = answer === "same" ? 1 : select.length - 1;
  }
  if ([...form.querySelectorAll("#offers select")].every((select) => select.value)) form.requestSubmit();
});
