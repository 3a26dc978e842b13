import { byId, clock, make, namesOf, say, span } from "./page.js";

export function describe(replay, event) {
  const students = namesOf(replay.studentsOf(event));
  if (event.kind === "stop") return say(students ? "stoppedNear" : "stopped", { teacher: replay.person.get(event.teacher)?.name, students });
  if (event.kind === "logged") return [say(students ? "loggedVisit" : "logged", { students }), event.text].filter(Boolean).join(": ");
  return say(event.kind, { students, text: event.text });
}

/** A step to a moment, which also brings the player into view. */
export function momentButton(replay, { start, end = start }) {
  function onclick() {
    replay.seek(start);
    byId("replay").scrollIntoView({ block: "nearest" });
  }
  const properties = { type: "button", className: "btn btn-sm btn-link moment", title: say("goTo", { time: clock(start) }), onclick };
  return make("button", properties, span({ start, end }));
}

/** The list of all events, and of those at this moment. `actionsFor` gives an event's buttons as [text, action]. */
export function showEvents(replay, actionsFor) {
  const remark = (text) => make("li", { className: "quiet" }, text);

  function row(event) {
    const { kind, start, end } = event;
    const choices = kind === "phase" ? [[say("chooseStretch"), () => replay.set({ stretch: { start, end }, time: start })]] : [];
    const buttons = [...choices, ...actionsFor(event)].map(([text, onclick]) => make("button", { type: "button", className: "btn btn-sm btn-quiet", onclick }, text));
    return make("li", {}, momentButton(replay, event), make("span", {}, describe(replay, event)), ...buttons);
  }

  function fill(list, rows, otherwise) {
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(...(rows.length ? rows : [remark(otherwise)]));
    if (hadFocus) list.focus({ preventScroll: true });
  }

  replay.watch(["events", "chosen", "stretch"], () => {
    const { start, end } = replay.stretch;
    const events = replay.events.filter((event) => event.end >= start && event.start <= end && replay.concernsChosen(event));
    fill(byId("events"), events.map(row), say("noEvents"));
  });

  let shown = null;
  replay.watch(["events", "chosen", "time"], () => {
    const unseen = replay.people.filter(
      (each) => (each.isTeacher || replay.chosen.includes(each)) && each.track && !each.track.at(replay.time),
    );
    const events = replay.eventsNow.sort((one, other) => (one.kind === "phase") - (other.kind === "phase"));
    const all = [...unseen, ...events];
    if (shown?.length === all.length && all.every((each, index) => each === shown[index])) return;
    shown = all;
    fill(byId("now"), [...unseen.map((person) => remark(say("outOfSight", person))), ...events.map(row)], say("quietMoment"));
  });
}
