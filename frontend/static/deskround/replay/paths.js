import { byId } from "./page.js";
import { fit, MARGIN } from "./plan.js";
import { disc, Sheet, TimeAxis } from "./sheet.js";

/** Paths against time. Beside the plan, a line is at the height of the place where its person is. */
export function showPaths(replay) {
  const sheet = new Sheet(byId("paths"), { drawStill, drawMoving });
  const axis = new TimeAxis(sheet, replay);
  const followed = () => replay.people.filter((each) => each.track && replay.isFollowed(each)).reverse();
  let place;

  function drawStill(pen) {
    const { start, end } = replay.stretch;
    const floor = fit(replay.room, byId("plan").clientWidth, sheet.height);
    place = (x, y, time) => [axis.xOf(time), floor.place(x, y)[1]];
    axis.draw(pen, replay.stretch, 4, sheet.height - MARGIN);
    for (const person of followed()) {
      const standsOut = person.isTeacher || replay.chosen.includes(person);
      Object.assign(pen, { strokeStyle: person.colour, lineWidth: standsOut ? 1.3 : 1, globalAlpha: standsOut ? 1 : 0.35 });
      person.track.stroke(pen, start, end, place, standsOut ? 1.5 : 4);
      pen.lineWidth = 4.5;
      for (const stop of replay.events.filter((event) => event.teacher === person.id)) {
        person.track.stroke(pen, Math.max(stop.start, start), Math.min(stop.end, end), place);
      }
    }
  }

  function drawMoving(pen) {
    const { time } = replay;
    axis.drawPlayhead(pen);
    for (const { track, colour, isTeacher } of followed()) {
      const seen = track.at(time);
      if (seen) disc(pen, place(...seen, time), isTeacher ? 6 : 3.5, { fill: colour, stroke: "#fff", width: 1 });
    }
  }

  replay.watch(["view", "chosen", "stretch", "events"], () => sheet.redraw());
  replay.watch(["time"], () => sheet.move());
}
