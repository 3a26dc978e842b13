const dialog = document.getElementById("picker");
const search = dialog.querySelector("input");
const list = dialog.querySelector(".list-group");
const plain = (text) => text.normalize("NFD").replace(/\p{Diacritic}/gu, "").toLowerCase();
let shown = { choices: [] };

function filter() {
  const typed = plain(search.value.trim());
  const matching = shown.choices.filter(([, label]) => plain(label).includes(typed));
  matching.sort(([, one], [, other]) => plain(other).startsWith(typed) - plain(one).startsWith(typed));
  list.replaceChildren(
    ...matching.map(([value, label]) => {
      const button = Object.assign(document.createElement("button"), { textContent: label });
      button.className = "list-group-item list-group-item-action";
      button.addEventListener("click", () => (dialog.close(), shown.onChoose(value)));
      return button;
    }),
  );
}

/** `choices` are pairs of value and label. With `onAction`, the buttons under the list are shown too. */
export function pick({ title, choices, onChoose, onAction }) {
  shown = { choices, onChoose, onAction };
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("#other-actions").hidden = !onAction;
  search.value = "";
  filter();
  dialog.showModal();
}

export const titles = dialog.dataset;
export const isPicking = () => dialog.open;

search.addEventListener("input", filter);
dialog.querySelector(".btn-close").addEventListener("click", () => dialog.close());
dialog.querySelector("#other-actions").addEventListener("click", ({ target }) => {
  if (!target.dataset.do) return;
  dialog.close();
  shown.onAction(target.dataset.do);
});
dialog.addEventListener("keydown", (event) => {
  event.stopPropagation();
  const row = [search, ...list.children];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") dialog.close();
  else if (step) row[row.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === search) search.value.trim() && list.firstChild?.click();
  else return;
  event.preventDefault();
});
