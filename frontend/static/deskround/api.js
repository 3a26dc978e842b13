export const embedded = (id) => JSON.parse(document.getElementById(id).textContent);

export const csrfHeader = (form) => ({ "X-CSRFToken": form.elements.csrfmiddlewaretoken.value });

/** The sentences in an API refusal, however deeply they are nested. */
export function refusalText(body) {
  const sentences = (part) => (typeof part === "string" ? [part] : Object.values(part).flatMap(sentences));
  try {
    return [...new Set(sentences(JSON.parse(body)))].join(" ");
  } catch {
    return "";
  }
}

export function tell(form, text, style) {
  const note = form.querySelector(".alert");
  note.className = `alert alert-${style}`;
  note.textContent = text;
  note.hidden = !text;
}

const underWay = new Set();

/**
 * Sends `content` to the form's address. Gives the answer, or null once it has shown why there is none.
 * A form with a `data-version` saves only over that version. A second click sends nothing.
 */
export async function save(form, method, content, address = form.getAttribute("action")) {
  const body = JSON.stringify(content);
  const { version } = form.dataset;
  if (underWay.has(address + body)) return null;
  underWay.add(address + body);
  const response = await fetch(address, {
    method,
    headers: { "Content-Type": "application/json", ...csrfHeader(form), ...(version && { "If-Match": `"${version}"` }) },
    body,
  }).catch(() => null);
  underWay.delete(address + body);
  if (response?.ok) {
    for (const each of document.querySelectorAll("form[data-version]")) each.dataset.version = response.headers.get("ETag").split('"')[1];
    return response.json();
  }
  tell(form, (response && refusalText(await response.text())) || form.dataset.offline, "danger");
  return null;
}

export function warnBeforeLeaving(hasUnsavedWork) {
  addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
}
