import { describe } from "./events.js";
import { byId, say, span } from "./page.js";
import { block, diamond, INK, label, MUTED, Sheet, TimeAxis } from "./sheet.js";

const ROW = 19;
const AXIS = 20;
const MOST_STUDENT_ROWS = 8;
const HOVER_PIXELS = 4;

/** Each row has a name and bars. A bar has a start, an end and colours, or no colours if it is a moment. */
function rowsOf(replay) {
  const bars = (kind, look) => replay.events.filter((event) => event.kind === kind).map((event) => ({ ...event, ...look(event) }));
  const gaps = ({ track }) => (track?.gaps(0, replay.length) ?? []).map((gap) => ({ ...gap, colours: ["#eef1f3"], caption: say("notSeen") }));
  const visitsTo = (students) =>
    replay.events
      .filter((event) => event.isCounted)
      .map((event) => ({ ...event, colours: students.filter(({ id }) => event.students.includes(id)).map((each) => each.colour) }))
      .filter((bar) => bar.colours.length);
  const unknown = (student) =>
    student.areVisitsKnown ? gaps(student) : [{ start: 0, end: replay.length, colours: ["#eef1f3"], caption: say("visitsUnknown") }];
  const chosen = replay.chosen.filter((each) => !each.isTeacher);
  const logged = bars("logged", ({ start, end, students, text }) => (end > start && !students.length ? { colours: ["#eadfc8"], caption: text } : {}));
  const ownRows = chosen.length > 0 && chosen.length <= MOST_STUDENT_ROWS;
  return [
    { name: say("phases"), bars: bars("phase", ({ text }) => ({ colours: ["#dce3e8"], caption: text })) },
    { name: say("video"), bars: replay.videos.map(({ start, end, address }) => ({ start, end, colours: [address ? "#9cc5ca" : "#dee2e6"] })) },
    ...replay.people
      .filter((each) => each.isTeacher)
      .map((teacher) => {
        const stops = bars("stop", () => ({ colours: [teacher.colour] })).filter((stop) => stop.teacher === teacher.id);
        return { name: teacher.name, bars: [...gaps(teacher), ...stops] };
      }),
    ...(ownRows
      ? chosen.map((student) => ({ name: student.name, bars: [...unknown(student), ...visitsTo([student])], isKept: true }))
      : [{ name: say("visits"), bars: visitsTo(chosen.length ? chosen : replay.people) }]),
    { name: say("observer"), bars: logged.filter((bar) => replay.concernsChosen(bar)).sort((one, other) => !one.colours - !other.colours) },
    { name: say("notes"), bars: bars("note", () => ({ fill: "#ddaa33" })) },
  ].filter((row) => row.bars.length || row.isKept);
}

export function showTimeline(replay) {
  const canvas = byId("timeline");
  const sheet = new Sheet(canvas, { drawStill, drawMoving: (pen) => axis.drawPlayhead(pen) });
  const axis = new TimeAxis(sheet, replay);
  let rows = [];

  function drawBar(pen, { start, end, colours, caption, fill = "#fff" }, top) {
    const left = axis.xOf(Math.max(start, 0));
    if (!colours) return diamond(pen, [left, top + ROW / 2], 4, fill, INK);
    if (end < 0 || start > replay.length) return;
    const [width, height] = [Math.max(axis.xOf(Math.min(end, replay.length)) - left - 1, 2), (ROW - 4) / colours.length];
    colours.forEach((colour, index) => block(pen, colour, left, top + 2 + index * height, width, height));
    if (caption) label(pen, caption, left + width / 2, top + ROW / 2, { room: width - 4 });
  }

  function drawStill(pen) {
    const [labels, bottom] = [sheet.width < 500 ? 64 : 100, rows.length * ROW];
    byId("scrub").style.setProperty("--labels", `${labels}px`);
    axis.draw(pen, { start: 0, end: replay.length }, labels, bottom);
    rows.forEach(({ name, bars }, index) => {
      label(pen, name, labels - 8, (index + 0.5) * ROW, { align: "right", colour: MUTED, room: labels - 8 });
      for (const bar of bars) drawBar(pen, bar, index * ROW);
    });
    if (replay.isWhole) return;
    const [from, to] = [axis.xOf(replay.stretch.start), axis.xOf(replay.stretch.end)];
    block(pen, "#ffffffb3", labels, 0, from - labels, bottom);
    block(pen, "#ffffffb3", to, 0, sheet.width - to, bottom);
    Object.assign(pen, { strokeStyle: "#1f6f78", lineWidth: 2 }).strokeRect(from, 1, to - from, bottom - 1);
  }

  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const [from, to] = [axis.timeAt(offsetX - HOVER_PIXELS), axis.timeAt(offsetX + HOVER_PIXELS)];
    const bar = rows[Math.floor(offsetY / ROW)]?.bars.findLast(({ start, end }) => start <= to && end >= from);
    canvas.title = bar ? `${span(bar)} ${bar.kind ? describe(replay, bar) : (bar.caption ?? "")}` : "";
  });
  replay.watch(["chosen", "stretch", "events"], () => {
    rows = rowsOf(replay);
    canvas.style.height = `${rows.length * ROW + AXIS}px`;
    sheet.redraw();
  });
  replay.watch(["time"], () => sheet.move());
}
