import { byId, clock, namesOf, say } from "./page.js";

const MOST_NAMED = 3;

/** "12:30", "12.30" and "1:02:30" are moments, and "12" is twelve minutes. */
function secondsIn(text) {
  if (!/^\d+([:.][0-5]\d){0,2}$/.test(text)) return NaN;
  const parts = text.split(/[:.]/).map(Number);
  return parts.length === 1 ? parts[0] * 60 : parts.reduce((sum, part) => sum * 60 + part);
}

function chooseView(replay) {
  byId("views").onchange = ({ target }) => replay.set({ view: target.value });
  replay.watch(["view"], () => {
    byId(`view-${replay.view}`).checked = true;
    byId("replay").dataset.view = replay.view;
  });
}

function choosePeople(replay) {
  const [list, opener] = [byId("people"), byId("choose")];
  const personOf = (box) => replay.person.get(Number(box.value));
  opener.onclick = () => opener.setAttribute("aria-expanded", !list.toggleAttribute("hidden"));
  list.onchange = ({ target }) => replay.toggle(personOf(target));
  byId("everyone").onclick = () => {
    replay.set({ chosen: [] });
    opener.focus();
  };
  replay.watch(["chosen"], () => {
    const { chosen } = replay;
    for (const box of list.querySelectorAll("input")) box.checked = chosen.includes(personOf(box));
    byId("chosen").textContent = chosen.length > MOST_NAMED ? say("several", { count: chosen.length }) : namesOf(chosen);
    byId("everyone").hidden = !chosen.length;
  });
}

function chooseStretch(replay) {
  const fields = { start: byId("from"), end: byId("to") };

  /** The other end gives way if it is passed, so that either can be set first. */
  function move(side, time) {
    const moved = { ...replay.stretch, [side]: time };
    const stretch = moved.start < moved.end ? moved : { start: 0, end: replay.length, [side]: time };
    if (stretch.start < stretch.end && stretch.end <= replay.length) return replay.set({ stretch });
    fields[side].setCustomValidity(say("badStretch"));
    fields[side].reportValidity();
  }

  for (const [side, field] of Object.entries(fields)) {
    field.oninput = () => field.setCustomValidity("");
    field.onchange = () => move(side, secondsIn(field.value.trim()));
    byId(`${field.id}-now`).onclick = () => move(side, Math.floor(replay.time));
  }
  byId("whole").onclick = () => replay.set({ stretch: { start: 0, end: replay.length } });
  replay.watch(["stretch"], () => {
    for (const [side, field] of Object.entries(fields)) {
      field.value = clock(replay.stretch[side]);
      field.setCustomValidity("");
    }
  });
}

export function offerChoices(replay) {
  chooseView(replay);
  choosePeople(replay);
  chooseStretch(replay);
}
