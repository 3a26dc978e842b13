import { embedded, save, tell } from "./api.js";
import { watchJobs } from "./jobs.js";
import { isPicking, pick, titles } from "./picker.js";
import { Viewer, clock } from "./viewer.js";

const KEYS = { y: "yes", enter: "pick", n: "not_this_person", o: "unknown", x: "not_a_person", m: "merge", s: "split", w: "swap", v: "view" };
const STEPS = { j: 1, arrowright: 1, k: -1, arrowleft: -1 };

const form = document.getElementById("review");
const list = document.getElementById("cards");
const state = document.getElementById("state");
const names = embedded("names-data");
const all = (selector) => [...list.querySelectorAll(selector)];
const cardOf = (found) => document.getElementById(`card-${found}`);
let isWorking = false;
// What to put back once the cards have been fetched again.
let kept = null;

const viewer = new Viewer(document.getElementById("viewer"), {
  describe(found) {
    const card = cardOf(found);
    if (!card || card.closest("#things")) return null;
    return { label: card.dataset.title, style: "settled" in card.dataset ? "named" : "" };
  },
  onChoose: (found, time) => act("pick", { found_person: found, time }),
});

/** What a card is about: the whole figure, its chosen pictures, or a doubt. */
function subjectOf(card) {
  const chosen = [...card.querySelectorAll("[aria-pressed=true]")].map((picture) => picture.dataset.time);
  const times = (card.dataset.doubt ? [card.dataset.doubt] : chosen).map(Number);
  return { found_person: Number(card.dataset.found), ...(times.length && { times }) };
}

async function send(correction, address) {
  tell(form, "", "danger");
  state.textContent = form.dataset.working;
  for (const picture of all("[aria-pressed=true]")) picture.ariaPressed = "false";
  if (!(await save(form, "POST", correction, address)) && !isWorking) state.textContent = form.dataset.ready;
}

function act(action, subject, card = cardOf(subject.found_person)) {
  const others = all("[data-title]").filter((each) => Number(each.dataset.found) !== subject.found_person);
  const choices = others.map((each) => [Number(each.dataset.found), each.dataset.title]);
  const correct = (said) => {
    if (document.activeElement.closest("#cards article")) move(1);
    send({ ...subject, ...said });
  };
  const moment = Number(card.dataset.start ?? subject.time ?? subject.times?.[0] ?? viewer.time);
  if (action === "yes" && card.dataset.doubt) correct({ action: "same_person" });
  else if (action === "yes") card.dataset.offered ? correct({ action: "name", person: card.dataset.offered }) : move(1);
  else if (action === "pick") {
    const onAction = (chosen) => act(chosen, subject, card);
    pick({ title: titles.name, choices: names, onChoose: (person) => correct({ action: "name", person }), onAction });
  } else if (action === "merge") pick({ title: titles.merge, choices, onChoose: (other) => correct({ action, other }) });
  else if (action === "swap") {
    pick({ title: titles.swap.replace("{}", clock(moment)), choices, onChoose: (other) => correct({ action, other, time: moment }) });
  } else if (action === "view") {
    viewer.goTo(Number(card.dataset.start ?? subject.times?.[0] ?? card.querySelector("[data-time]").dataset.time));
    viewer.element.scrollIntoView();
  } else if (action === "split" && !subject.times) tell(form, form.dataset.choosePictures, "warning");
  else correct({ action });
}

function move(step) {
  const cards = all("article").filter((card) => card.checkVisibility());
  const index = cards.indexOf(document.activeElement.closest("article"));
  cards[index < 0 ? 0 : index + step]?.focus();
}

function showButtons() {
  const last = document.getElementById("summary").dataset.lastCorrection;
  Object.assign(form.elements.undo, { disabled: !last, title: last });
  form.elements.confirm.disabled = !all("[data-offered]").length;
}

list.addEventListener("click", ({ target }) => {
  const [card, button] = [target.closest("article"), target.closest("button")];
  if (button?.dataset.time) button.ariaPressed = String(button.ariaPressed !== "true");
  else if (button) act(button.dataset.do, subjectOf(card), card);
});
form.elements.undo.addEventListener("click", () => send({}, form.dataset.undo));
form.elements.confirm.addEventListener("click", () => {
  const offered = all("[data-offered]").map(({ dataset }) => ({ found_person: dataset.found, person: dataset.offered }));
  send({ action: "confirm", names: offered });
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, video")) return;
  const [key, card] = [event.key.toLowerCase(), event.target.closest("#cards article")];
  if (key === "u") send({}, form.dataset.undo);
  else if (STEPS[key]) move(STEPS[key]);
  else if (card && /^[1-4]$/.test(key)) card.querySelectorAll("[data-time]")[key - 1]?.click();
  else if (card && KEYS[key] && (key !== "enter" || event.target === card)) act(KEYS[key], subjectOf(card), card);
  else return;
  event.preventDefault();
});

list.addEventListener("htmx:beforeSwap", () => {
  const focused = isPicking() ? kept?.focused : document.activeElement.closest("#cards article")?.id;
  const pressed = all("[aria-pressed=true]").map((picture) => `#${picture.closest("article").id} [data-time="${picture.dataset.time}"]`);
  kept = { focused, pressed, index: all("article").findIndex((card) => card.id === focused), isOpen: list.querySelector("#things")?.open };
});
list.addEventListener("htmx:afterSwap", () => {
  if (kept.isOpen) list.querySelector("#things")?.setAttribute("open", "");
  for (const selector of kept.pressed) list.querySelector(selector)?.click();
  if (kept.focused && !isPicking()) (document.getElementById(kept.focused) ?? all("article").at(Math.min(kept.index, all("article").length - 1)))?.focus({ preventScroll: true });
  if (!isWorking) state.textContent = form.dataset.ready;
  showButtons();
  viewer.show();
});

watchJobs(form.dataset.socket, (jobs, hasChanged) => {
  if (!hasChanged) return;
  isWorking = jobs.some((job) => job.work === "find_visits" && ["queued", "running"].includes(job.state));
  if (isWorking) state.textContent = form.dataset.working;
  else htmx.trigger(list, "changed");
  if (jobs.some((job) => job.work === "make_playback" && job.state === "done" && job.source === Number(form.dataset.video))) {
    document.getElementById("player").hidden = false;
  }
});
showButtons();
