// What the reader has chosen in one pool: a moment or a range, a block, and how to show them.

import { clamp, formatCount } from "./format.js";

/** These stay when another pool is opened. */
export const lastingSettings = ["by", "axis", "tensors", "find", "inverted", "internal"];

const rangeTests = {
  kept: (first, last) => (begin, end) => first < begin && begin <= last && last < end,
  allocated: (first, last) => (begin) => first < begin && begin <= last,
  freed: (first, last) => (begin, end) => begin <= first && first < end && end <= last,
};

/** Whether nine tenths of the events happen in less than a third of the time. */
export function isBursty({ times, events }) {
  const slices = new Float64Array(100);
  const length = times.at(-1) - times[0] + 1;
  for (let i = 1; i < times.length; i++)
    slices[Math.floor((100 * (times[i] - times[0])) / length)] += events[i] - events[i - 1];
  const inBusiest = slices
    .sort()
    .slice(-33)
    .reduce((sum, count) => sum + count);
  return times.length > 100 && inBusiest > 0.9 * (events.at(-1) - events[0]);
}

export class Selection {
  #axes;

  constructor(pool, state) {
    Object.assign(this, { pool, state, history: pool.history });
    this.lastPoint = this.history.times.length - 1;
    this.#axes = ["time"];
    if (pool.trace.hasClock && !pool.isSketch)
      this.#axes = isBursty(this.history) ? ["events", "time"] : ["time", "events"];
  }

  get hasAxes() {
    return this.#axes.length > 1;
  }

  get axis() {
    return this.state.choice("axis", this.#axes);
  }

  get stacking() {
    const { stackings } = this.history;
    return stackings[this.state.choice("by", Object.keys(stackings))];
  }

  get showsTensors() {
    return this.state.isOn("tensors") && this.history.sizes.length > 0;
  }

  get block() {
    return this.state.index("block", this.history.sizes.length);
  }

  /** At first the earliest failure, or else the peak. */
  get point() {
    const { moments, failures } = this.pool;
    return this.state.index("at", this.lastPoint + 1) ?? moments[failures.length > 0 ? 1 : 0].point;
  }

  /** The first and the last point, or null. One of them is `point`. */
  get range() {
    const since = this.state.index("since", this.lastPoint + 1);
    if (since === null || since === this.point) return null;
    return [Math.min(since, this.point), Math.max(since, this.point)];
  }

  /** Which of the range's blocks are listed. */
  get rangePart() {
    return this.state.choice("part", Object.keys(rangeTests));
  }

  blocksOfRange(part) {
    return this.history.blocksWhere(rangeTests[part](...this.range));
  }

  /** The moment with a button that the point is, if any. */
  get listedMoment() {
    const here = this.pool.moments.filter((moment) => moment.point === this.point);
    return here.find(({ kind }) => kind === this.state.text("moment")) ?? here[0];
  }

  nameOf({ kind }) {
    const first = this.pool.ooms > 1 ? "first failure" : "failure";
    return { peak: "peak", first_failure: first, last_failure: "last failure", end: "end" }[kind];
  }

  /** Ends a title, like "at the peak". */
  get when() {
    if (this.listedMoment) return `at the ${this.nameOf(this.listedMoment)}`;
    if (this.pool.isSketch) return "at this moment";
    return `at event ${formatCount(this.history.events[this.point])}`;
  }

  get searched() {
    return this.state.text("find").trim().toLowerCase();
  }

  moveTo(point, more = {}) {
    this.state.set({ at: clamp(point, 0, this.lastPoint), since: null, moment: null, ...more });
  }

  extendTo(point) {
    this.moveTo(point, { since: this.state.index("since", this.lastPoint + 1) ?? this.point });
  }
}

/** Whether a row, or a kind of block, has this text in lower case. */
export function mentions(text, { label, site, frames, blockKind }) {
  const names = [label, site, blockKind?.labels.category, blockKind?.layer, blockKind?.tensor];
  return (
    names.some((name) => name?.toLowerCase().includes(text)) ||
    frames.some((frame) => frame.lowerCase.includes(text))
  );
}

/** For each kind of block, whether the search finds it. */
export const foundKinds = ({ history, searched }) =>
  history.kinds.map(
    (kind) =>
      !searched ||
      mentions(searched, {
        site: kind.labels.site,
        frames: kind.origin?.frames ?? [],
        blockKind: kind,
      }),
  );
