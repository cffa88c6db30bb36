// The line under the chart: where the reader is, and what happened there.

import { el, fill, siteName } from "./dom.js";
import { formatBytes, formatChange, formatCount, formatTime, sumOf } from "./format.js";
import { frameList } from "./stacks.js";

function placeOf({ pool, history }, point) {
  const parts = [
    !pool.isSketch && `event ${formatCount(history.events[point])}`,
    (pool.isSketch ? "about " : "") + formatTime(history.times[point], pool.trace.hasClock),
  ];
  return parts.filter(Boolean).join(", ");
}

function failedRequest({ site, frames, bytes }, trace) {
  const summary = el(
    "summary",
    {},
    `A request${bytes > 0 ? ` for ${formatBytes(bytes)}` : ""} failed at `,
    siteName(site),
  );
  return el("details", {}, summary, frameList(frames, trace));
}

/** Only a page with every event can tell. */
function happenings({ history, point, state, listedMoment, pool }) {
  if (listedMoment?.request) return failedRequest(listedMoment.request, pool.trace);
  if (!history.isWhole || point === 0) return [];
  const link = (verb, block, preposition) => [
    el(
      "button.link",
      { onclick: () => state.set({ block }) },
      `${verb} ${formatBytes(history.sizes[block])}`,
    ),
    ` ${preposition} `,
    siteName(history.describe(block).labels.site),
    " ",
  ];
  const reserved = sumOf(history.ranges, ({ begin, end, bytes }) =>
    begin === point ? bytes : end === point ? -bytes : 0,
  );
  return [
    history.blocksWhere((_, end) => end === point).map((block) => link("frees", block, "from")),
    history.blocksWhere((begin) => begin === point).map((block) => link("allocates", block, "at")),
    reserved !== 0 && `(${formatChange(reserved)} reserved)`,
  ];
}

/** `moves` has `step(point)` and `zoomToRange()`. */
export function momentBar(selection, moves) {
  const { pool, history, state } = selection;
  const listed = pool.moments.map((moment) => {
    const name = selection.nameOf(moment);
    const onclick = () => {
      moves.step(moment.point);
      state.set({ moment: moment.kind });
    };
    return el("button", { onclick }, name[0].toUpperCase() + name.slice(1));
  });
  const stepper = (text, label, offset) =>
    el(
      "button",
      { "aria-label": label, onclick: () => moves.step(selection.point + offset) },
      text,
    );
  const zoom = el("button", { onclick: moves.zoomToRange }, "Zoom to the range");
  const where = el("div.place", { role: "status" });
  const hint = el("span.note.end", {}, "Click a moment, or drag over a range");
  state.watch(["at", "since", "moment"], () => {
    const { range, point, listedMoment } = selection;
    for (const [i, button] of listed.entries())
      button.ariaPressed = String(!range && pool.moments[i] === listedMoment);
    zoom.hidden = !range;
    hint.hidden = state.isOn("at");
    if (range) {
      const [first, last] = range.map((at) => placeOf(selection, at));
      fill(where, `From ${first} to ${last}`);
      return;
    }
    const level = el("b", {}, `${formatBytes(history.levels[point])} live`);
    const phase = history.phaseAt(point);
    fill(
      where,
      level,
      ` at ${placeOf(selection, point)}${phase ? ` (${phase})` : ""}`,
      el("br"),
      happenings(selection),
    );
  });
  return el(
    "div.moment",
    {},
    el("div.choices", { role: "group", "aria-label": "Moment" }, listed),
    el("span.steppers", {}, stepper("◀", "Step back", -1), stepper("▶", "Step on", 1)),
    where,
    zoom,
    hint,
  );
}
