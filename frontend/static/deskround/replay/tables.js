import { momentButton } from "./events.js";
import { heatQuery } from "./heat.js";
import { byId, clock, make, say, throttled } from "./page.js";

const NEAR_METRES = 1.2;
const AT_SEAT_METRES = 0.6;
const WARMEST_PLACES = 15;

const metres = (place) => place.map((value) => value.toFixed(1)).join(", ");

function inWords(replay, [x, y], who) {
  const distance = ({ seat }) => (seat ? Math.hypot(seat[0] - x, seat[1] - y) : Infinity);
  if (who && distance(who) <= AT_SEAT_METRES) return say("ownSeat");
  const nearest = replay.people.reduce((one, other) => (distance(other) < distance(one) ? other : one));
  return distance(nearest) <= NEAR_METRES ? say("nearSeat", nearest) : say("openFloor");
}

/** Keeps the table in a `details` up to date while it is open. */
function keep(replay, details, keys, rows) {
  function fill() {
    if (!details.open) return;
    const row = ([first, ...rest]) => make("tr", {}, make("th", { scope: "row", className: "fw-normal" }, first), ...rest.map((cell) => make("td", {}, cell)));
    details.querySelector("tbody").replaceChildren(...rows().map(row));
  }
  details.addEventListener("toggle", fill);
  replay.watch(keys, throttled(fill, 250));
}

export function showTables(replay) {
  keep(replay, byId("whereabouts"), ["time", "chosen"], () =>
    replay.people
      .filter((person) => replay.isFollowed(person))
      .map((person) => {
        const seen = person.track?.at(replay.time);
        return seen ? [person.name, inWords(replay, seen, person), metres(seen)] : [person.name, say(person.track ? "unseen" : "untracked"), "–"];
      }),
  );
  keep(replay, byId("places"), ["heat"], () =>
    (replay.heat?.squares ?? [])
      .slice(0, WARMEST_PLACES)
      .map(({ place, seconds, first }) => [inWords(replay, place), metres(place), clock(seconds), momentButton(replay, { start: first })]),
  );
  const download = byId("heat-csv");
  if (!download) return;
  replay.watch(["stretch", "chosen"], () => {
    download.search = heatQuery(replay);
  });
}
