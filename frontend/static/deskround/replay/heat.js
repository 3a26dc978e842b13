import { byId } from "./page.js";

export const heatQuery = ({ chosen, stretch }) => new URLSearchParams({ people: chosen.map((each) => each.id), ...stretch });

/** Keeps `replay.heat` up to date while it is on show. A drag sends one request at a time, and then the latest. */
export function followHeat(replay) {
  const table = byId("places");
  let [asked, isWaiting] = [null, false];
  async function update() {
    const [query, { stretch }] = [String(heatQuery(replay)), replay];
    if (isWaiting || query === asked || !(replay.view === "heat" || table.open)) return;
    [asked, isWaiting] = [query, true];
    const answer = await fetch(`?only=heat&${query}`).then((response) => response.json()).catch(() => null);
    const squares = (answer?.squares ?? []).map(([x, y, seconds, first]) => ({ place: [x, y], seconds, first }));
    const people = replay.people.filter((each) => answer?.people.includes(each.id));
    isWaiting = false;
    replay.set({ heat: { squares, people, metres: answer?.metres, stretch, hasFailed: !answer } });
    if (query !== String(heatQuery(replay))) update();
    else if (!answer) asked = null;
  }
  table.addEventListener("toggle", update);
  replay.watch(["view", "chosen", "stretch"], update);
}

/** From pale yellow to dark red. The root keeps a short stay visible beside a long one. */
export function heatColour(share) {
  const warmth = Math.sqrt(share);
  return `hsl(${50 - 50 * warmth} 90% ${78 - 48 * warmth}% / ${0.45 + 0.45 * warmth})`;
}
