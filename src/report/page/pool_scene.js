// A pool as a `scene` of chart.js, with time or the order of events along the axis.

import { el } from "./dom.js";
import { clamp, formatCount } from "./format.js";
import { nestedLanes } from "./lanes.js";
import { bandAreas, tensorAreas } from "./pool_areas.js";
import { pointAt } from "./sampling.js";

const phaseColours = { forward: "library", backward: "user", optimizer: "optimizing" };

/** Where things that have a time lie along an axis. */
class Axis {
  #history;
  #isTime;

  constructor(history, name) {
    this.#history = history;
    this.#isTime = name === "time";
    /** Of each point. */
    this.places = this.#isTime ? history.times : history.events;
  }

  /** Of what starts with the first event at `time`, or the next. */
  begin(time) {
    return this.#isTime ? time : this.#placeOf(pointAt(this.#history.times, time - 1) + 1);
  }

  /** Of what follows the events until `time`. */
  end(time) {
    return this.#isTime ? time : this.#placeOf(pointAt(this.#history.times, time));
  }

  timeAt(place) {
    return this.#isTime ? place : this.#history.times[Math.max(0, pointAt(this.places, place))];
  }

  #placeOf(point) {
    return this.places[clamp(point, 0, this.places.length - 1)];
  }
}

/** The same part of the trace, along the other axis. */
export function onOtherAxis(history, axis, [from, until]) {
  const [own, other] = [axis, axis === "time" ? "events" : "time"].map(
    (name) => new Axis(history, name),
  );
  return [other.begin(own.timeAt(from)), other.end(own.timeAt(until))];
}

function phaseSpans(history, { places }) {
  const spans = [];
  for (let point = 0, next = 0; point < places.length; point = next) {
    while (history.phases[next] === history.phases[point]) next++;
    const name = history.phaseAt(point);
    const until = places[Math.min(next, places.length - 1)];
    if (name)
      spans.push({ from: places[point], until, name, colour: phaseColours[name] ?? "framework" });
  }
  return spans;
}

function lanesAbove({ history, annotations }, axis) {
  const spans = annotations.map(({ name, begin, end }) => {
    const from = axis.begin(begin);
    return { from, until: Math.max(from, axis.end(end)), name, colour: "native" };
  });
  return [
    ...nestedLanes("annotations", spans, 3),
    ...nestedLanes("phases", phaseSpans(history, axis), 1),
  ];
}

/** `isWhole` if all of the trace is shown. */
export function resolutionNote(pools, from, until, isWhole) {
  if (pools.every((pool) => pool.history.isWhole))
    return "Each pixel shows the highest level within it.";
  const general = "The page holds the highest level of each short span, and so every peak.";
  if (pools.length > 1) return general;
  const { history, trace } = pools[0];
  const blocks =
    history.omittedBlocks > 0 &&
    ` It keeps the ${formatCount(history.sizes.length)} largest blocks that are live at those moments, and sums the other ${formatCount(history.omittedBlocks)}.`;
  if (isWhole) return [general, blocks, " Zoom in for the options that give more detail."];
  const [begin, end] = [Math.floor(from), Math.ceil(until)].map(
    (time) => time + (trace.hasClock ? "ns" : ""),
  );
  const options = el("code", {}, `--from ${begin} --until ${end}`);
  return [general, blocks, " For more detail, make a report with ", options];
}

export function sceneOf(selection) {
  const { pool, history } = selection;
  const axis = new Axis(history, selection.axis);
  const live = { times: axis.places, bytes: history.levels };
  const { numbers, times } = pool.steps;
  const reserved = {
    times: pool.reserved.times.map((time) => axis.begin(time)),
    bytes: pool.reserved.bytes,
    name: "reserved",
    colour: "text",
    shape: "line",
    isAside: true,
  };
  return {
    hasClock: pool.trace.hasClock && selection.axis === "time",
    live,
    areas: (selection.showsTensors ? tensorAreas : bandAreas)(selection, live),
    zoomsBytes: selection.showsTensors,
    lines: reserved.times.length > 0 ? [reserved] : [],
    lanes: lanesAbove(pool, axis),
    capacity: pool.capacity,
    peaks: [{ name: "peak", time: axis.places[pool.moments[0].point], bytes: pool.peak }],
    failures: pool.failures.map((failure) => ({ ...failure, time: axis.end(failure.time) })),
    steps: {
      ...pool.steps,
      times: times.map((time) => axis.begin(time)),
      isWhole: numbers.at(-1) - numbers[0] === numbers.length - 1,
    },
    zoomNote: (from, until, isWhole) =>
      resolutionNote([pool], axis.timeAt(from), axis.timeAt(until), isWhole),
  };
}
