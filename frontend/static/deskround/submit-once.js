// The answer shows a secret once, and a second click would throw that answer away.
for (const form of document.querySelectorAll("form[data-once]")) {
  form.addEventListener("submit", () => (form.querySelector("button").disabled = true));
  addEventListener("pageshow", () => (form.querySelector("button").disabled = false));
}
