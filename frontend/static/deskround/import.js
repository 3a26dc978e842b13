const form = document.getElementById("import");
const show = (...nodes) => document.getElementById("preview").replaceChildren(...nodes);
const warn = (textContent) => show(Object.assign(document.createElement("div"), { className: "alert alert-danger", role: "alert", textContent }));

// A preview holds only for the choices that it was made with.
form.addEventListener("change", () => show());
form.addEventListener("htmx:sendError", () => warn(form.dataset.failed));
form.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  // After signing in again in another tab, this page's token is refused, and the refusal says what to do.
  const refusal = xhr.status === 403 && new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector("main p");
  warn(refusal ? refusal.textContent : form.dataset.failed);
});
// Once a sign-in has expired, the answer is the sign-in page, which leads back here.
form.addEventListener("htmx:beforeSwap", (event) => {
  const { responseURL } = event.detail.xhr;
  if (new URL(responseURL).pathname === location.pathname) return;
  event.preventDefault();
  location.assign(responseURL);
});
