import { csrfHeader, refusalText, warnBeforeLeaving } from "../api.js";
import { byId, clock, say, span, write } from "./page.js";

const TOLD_MILLISECONDS = 4000;
// The lesson's last moment belongs to what ends there.
const HAIR_SECONDS = 0.001;

/** What the lesson's teachers add. Whatever takes something away can be undone. */
export class Editor {
  #isBusy = false;
  #fading = null;
  // The note being written keeps the moment at which it was begun.
  #draft = null;

  constructor(replay) {
    Object.assign(this, { replay, note: byId("note"), phase: byId("phase"), outcome: byId("outcome").firstElementChild });
    this.addresses = { note: this.note.action, phase: this.phase.action, wrong: byId("outcome").dataset.wrongVisits };
    this.outcome.querySelector("[name=close]").onclick = () => (this.outcome.hidden = true);
    // The warning's button would save the words as they were before this change.
    for (const form of [this.note, this.phase]) form.addEventListener("input", () => this.outcome.querySelector("[name=as-typed]").hidden || (this.outcome.hidden = true));
    this.#takeNotes();
    this.#markPhases();
  }

  /** An event's buttons, as [text, action]. */
  actionsFor(event) {
    const { kind, id, start, end } = event;
    const remove = (told, fields) => () => this.#send("DELETE", kind, id, null, say(told), () => this.#send("POST", kind, null, fields, say("undone")));
    if (kind === "note") {
      return [[say("change"), () => this.#begin(event)], [say("delete"), remove("noteDeleted", { time: start, text: event.text, save_as_typed: true })]];
    }
    if (kind === "phase") return [[say("remove"), remove("phaseRemoved", { start, end, kind: event.type, name: event.name, save_as_typed: true })]];
    if (kind === "wrong") return [[say("restore"), remove("wrongRemoved", { student: event.students[0], time: start })]];
    const students = event.isCounted ? this.replay.studentsOf(event) : [];
    return students.map((student) => [
      say(students.length > 1 ? "sayWrongFor" : "sayWrong", student),
      () => this.#add("wrong", { student: student.id, time: (start + end) / 2 }, say("wrongSaved", student)),
    ]);
  }

  #takeNotes() {
    const { note, replay } = this;
    const { text } = note.elements;
    text.oninput = () => {
      if (text.value && !this.#draft) replay.set({ isPlaying: false });
      if (!this.#draft?.id) this.#setDraft(text.value ? (this.#draft ?? { start: replay.time }) : null);
    };
    note.onreset = () => this.#setDraft(null);
    note.onsubmit = (event) => {
      event.preventDefault();
      const { id, start } = this.#draft ?? { start: replay.time };
      this.#send(id ? "PATCH" : "POST", "note", id, { time: start, text: text.value }, say("noteSaved"), null, () => note.reset());
    };
    replay.watch(["time"], () => this.#setDraft(this.#draft));
    // Words typed into a note that has since been deleted become a new note.
    replay.watch(["events"], () => {
      if (this.#draft?.id && !replay.events.some(({ kind, id }) => kind === "note" && id === this.#draft.id)) this.#draft.id = null;
    });
    warnBeforeLeaving(() => text.value.trim());
  }

  #setDraft(draft) {
    this.#draft = draft;
    this.note.elements.cancel.hidden = !draft;
    write(this.note.querySelector("[data-when]"), say("at", { time: clock(draft?.start ?? this.replay.time) }));
  }

  #begin({ id, start, text }) {
    if (this.#draft && this.#draft.text !== this.note.elements.text.value) return this.#tell(say("finishNote"), "warning");
    this.#setDraft({ id, start, text });
    this.replay.set({ time: start, isPlaying: false });
    Object.assign(this.note.elements.text, { value: text }).focus();
  }

  /** The chosen stretch, or else the time around this moment that is in no phase yet, if it is in none. */
  get #stretchToMark() {
    const { stretch, isWhole, events, length } = this.replay;
    if (!isWhole) return stretch;
    const time = Math.min(this.replay.time, length - HAIR_SECONDS);
    const phases = events.filter(({ kind }) => kind === "phase");
    const start = Math.max(0, ...phases.filter((each) => each.start <= time).map((each) => each.end));
    const end = Math.min(length, ...phases.filter((each) => each.start > time).map((each) => each.start));
    return start <= time ? { start, end } : null;
  }

  #markPhases() {
    const { phase, replay } = this;
    phase.onsubmit = (event) => {
      event.preventDefault();
      const stretch = this.#stretchToMark;
      if (!stretch) return this.#tell(say("chooseForPhase"), "warning");
      this.#add("phase", { ...Object.fromEntries(new FormData(phase)), ...stretch }, say("phaseSaved"), () => phase.reset());
    };
    replay.watch(["stretch", "time", "events"], () => {
      const stretch = this.#stretchToMark;
      write(phase.querySelector("[data-when]"), stretch ? span(stretch) : "");
    });
  }

  #add(kind, fields, told, onSaved) {
    return this.#send("POST", kind, null, fields, told, ({ id }) => this.#send("DELETE", kind, id, null, say("undone")), onSaved);
  }

  /** The events are then read again, since only the server knows what counts. */
  async #send(method, kind, id, fields, told, undo, onSaved) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    const response = await fetch(this.addresses[kind] + (id ? `${id}/` : ""), {
      method,
      headers: { "Content-Type": "application/json", ...csrfHeader(this.note) },
      body: fields && JSON.stringify({ lesson: this.replay.lesson, ...fields }),
    }).catch(() => null);
    const answer = await response?.text().catch(() => "");
    // What another tab has deleted is as good as deleted here.
    const isDone = response?.ok || (method === "DELETE" && response?.status === 404);
    const warning = response?.status === 400 && answer.includes('"save_as_typed"');
    if (isDone) {
      const fresh = await fetch("?only=events").then((again) => again.json()).catch(() => null);
      if (fresh) this.replay.set(fresh);
      this.#tell(fresh ? told : say("stale"), "success", response.ok && undo && (() => undo(answer && JSON.parse(answer))));
      onSaved?.();
    } else if (warning) {
      const again = () => this.#send(method, kind, id, { ...fields, save_as_typed: true }, told, undo, onSaved);
      this.#tell(refusalText(answer), "warning", null, again);
      this[kind].scrollIntoView({ block: "center" }); // The warning could cover the words.
    } else {
      this.#tell((response?.status === 400 && refusalText(answer)) || say("offline"), "danger");
    }
    this.#isBusy = false;
  }

  #tell(text, style, undo, saveAsTyped) {
    Object.assign(this.outcome, { className: `alert alert-${style}`, hidden: false });
    this.outcome.querySelector("span").textContent = text;
    Object.assign(this.outcome.querySelector("[name=undo]"), { hidden: !undo, onclick: undo || null });
    Object.assign(this.outcome.querySelector("[name=as-typed]"), { hidden: !saveAsTyped, onclick: saveAsTyped ?? null });
    clearTimeout(this.#fading);
    if (style === "success" && !undo) this.#fading = setTimeout(() => (this.outcome.hidden = true), TOLD_MILLISECONDS);
  }
}
