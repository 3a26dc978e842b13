import { csrfHeader, refusalText, tell } from "./api.js";

const form = document.getElementById("photos");
const chooser = form.elements.files;
let person = null;

async function send(address, method, body) {
  const response = await fetch(address, { method, body, headers: csrfHeader(form) }).catch(() => null);
  if (response?.status === 413) tell(form, form.dataset.tooLarge, "danger");
  else if (!response?.ok) tell(form, (response && refusalText(await response.text())) || form.dataset.offline, "danger");
  htmx.trigger("#people", "changed");
}

form.addEventListener("click", ({ target }) => {
  if (target.dataset.delete) send(target.dataset.delete, "DELETE");
  if (!target.dataset.person) return;
  person = target.dataset.person;
  chooser.value = "";
  chooser.click();
});

chooser.addEventListener("change", async () => {
  tell(form, "", "danger");
  const whose = person;
  for (const file of [...chooser.files]) {
    const body = new FormData();
    body.set("person", whose);
    body.set("file", file);
    await send(form.getAttribute("action"), "POST", body);
  }
});
