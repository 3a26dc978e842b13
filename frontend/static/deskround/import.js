const form = document.getElementById("import");
const show = (...nodes) => document.getElementById("preview").replaceChildren(...nodes);

// A preview holds only for the choices that it was made with.
form.addEventListener("change", () => show());
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  form.addEventListener(failure, () => {
    show(Object.assign(document.createElement("div"), { className: "alert alert-danger", role: "alert", textContent: form.dataset.failed }));
  });
}
