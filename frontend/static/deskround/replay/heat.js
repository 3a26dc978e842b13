const CELL_METRES = 0.5;

/** With nobody chosen it is the teachers' map, since a seated class would drown them out. */
export function heatedPeople({ chosen, people }) {
  const teachers = people.filter((each) => each.isTeacher && each.track);
  return chosen.length ? chosen : teachers.length ? teachers : people;
}

/** The squares of floor that they were seen in during the stretch, warmest first. */
export function heatCells(replay) {
  const { room, stretch } = replay;
  const [left, near] = [room.left, Math.min(room.top, room.bottom)];
  const [across, down] = [room.right - left, Math.abs(room.bottom - room.top)].map((side) => Math.ceil(side / CELL_METRES));
  const cells = new Map();
  for (const { track } of heatedPeople(replay)) {
    track?.each(stretch.start, stretch.end, (index) => {
      const time = track.times[index];
      const column = Math.floor((track.x[index] - left) / CELL_METRES);
      const row = Math.floor((track.y[index] - near) / CELL_METRES);
      if (!track.leadsOn(index) || time === stretch.end || column < 0 || column >= across || row < 0 || row >= down) return;
      const key = row * across + column;
      if (!cells.has(key)) {
        const place = [left + (column + 0.5) * CELL_METRES, near + (row + 0.5) * CELL_METRES];
        cells.set(key, { place, metres: CELL_METRES, seconds: 0, first: time });
      }
      const cell = cells.get(key);
      cell.seconds += Math.min(track.times[index + 1], stretch.end) - time;
      cell.first = Math.min(cell.first, time);
    });
  }
  return [...cells.values()].sort((one, other) => other.seconds - one.seconds);
}

/** From pale yellow to dark red. The root keeps a short stay visible beside a long one. */
export function heatColour(share) {
  const warmth = Math.sqrt(share);
  return `hsl(${50 - 50 * warmth} 90% ${78 - 48 * warmth}% / ${0.45 + 0.45 * warmth})`;
}
