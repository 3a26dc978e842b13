// A sample stands for the second that it starts.
const SAMPLE_SECONDS = 1;
// Times are rounded to hundredths.
const TOLERANCE = 0.011;

function unpack(steps) {
  let sum = 0;
  return Float64Array.from(steps, (step) => (sum += step) / 100);
}

/** Samples against time: a path on the floor, or a box in a video. Nothing is made up inside a gap. */
export class Track {
  constructor({ times, ...columns }, maxGap) {
    this.times = unpack(times);
    this.columns = Object.values(columns).map(unpack);
    [this.x, this.y] = this.columns;
    this.maxGap = maxGap + TOLERANCE;
  }

  /** The last sample at or before `time`, or -1. */
  indexAt(time) {
    let [low, high] = [0, this.times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.times[middle] <= time) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  leadsOn(index) {
    return this.times[index + 1] - this.times[index] <= this.maxGap;
  }

  /** The value of each column, or null where they were not seen. */
  at(time) {
    const index = this.indexAt(time);
    if (index < 0) return null;
    const since = time - this.times[index];
    if (!this.leadsOn(index)) return since < SAMPLE_SECONDS ? this.columns.map((each) => each[index]) : null;
    const share = since / (this.times[index + 1] - this.times[index]);
    return this.columns.map((each) => each[index] + share * (each[index + 1] - each[index]));
  }

  each(from, to, visit) {
    for (let index = this.indexAt(from - TOLERANCE) + 1; this.times[index] <= to; index++) visit(index);
  }

  /** Strokes the path through the pixels that `place` gives, leaving out steps too small to see. */
  stroke(pen, from, to, place, smallestStep = 1.5) {
    let last = null;
    pen.beginPath();
    this.each(from, to, (index) => {
      const point = place(this.x[index], this.y[index], this.times[index]);
      const goesOn = this.leadsOn(index);
      if (last && goesOn && Math.abs(point[0] - last[0]) + Math.abs(point[1] - last[1]) < smallestStep) return;
      pen[last ? "lineTo" : "moveTo"](...point);
      last = goesOn ? point : null;
    });
    pen.stroke();
  }

  gaps(from, to) {
    const moments = [from, ...this.times, to];
    return moments.slice(1).flatMap((end, index) => (end - moments[index] > this.maxGap ? [{ start: moments[index], end }] : []));
  }
}
