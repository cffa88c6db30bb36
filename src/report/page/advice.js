// What to change: the rows of `advise`, and the curve that one of them would give.

import { TimeChart } from "./chart.js";
import { paintArea } from "./chart_painter.js";
import { card, el, note } from "./dom.js";
import { formatBytes } from "./format.js";
import { highestPoint } from "./sampling.js";

function predictionScene({ history, peak, moments, advice }, remedy) {
  const recorded = { times: history.events, bytes: history.levels, end: history.events.at(-1) + 1 };
  const predicted = {
    times: remedy.curve.map(([events]) => events),
    bytes: remedy.curve.map(([, bytes]) => bytes ?? -1),
    name: "predicted",
    colour: "accent",
    shape: "line",
  };
  const top = highestPoint(predicted, predicted.times[0], Infinity);
  const skipsSteps = predicted.bytes.includes(-1);
  return {
    hasClock: false,
    live: recorded,
    areas: {
      legend: [{ name: "recorded", colour: "unknown" }],
      paint: (pen, plot) => paintArea(pen, plot, recorded, "unknown"),
    },
    lines: [predicted],
    capacity: advice.limit,
    capacityName: "limit",
    peaks: [
      { name: "predicted", time: predicted.times[top], bytes: predicted.bytes[top] },
      { name: "recorded", time: history.events[moments[0].point], bytes: peak },
    ].filter((each, i) => i === 0 || Math.abs(each.bytes - predicted.bytes[top]) > peak / 12),
    failures: [],
    zoomNote: () => [
      "Live bytes, in the order of the recorded events. The prediction is modelled, and is of memory, not time.",
      predicted.times.at(-1) > recorded.end &&
        " It goes on past the recording, to complete a step.",
      skipsSteps &&
        " Of a long run, it covers only the first steps, the last and that of the peak.",
    ],
  };
}

const fitTitles = { true: "yes", false: "no", null: "maybe" };

function remedyTable(remedies, choose) {
  const row = ({ fits, need, reserved, text }, i) =>
    el(
      "tr",
      {},
      el(`td.narrow.fits-${fitTitles[fits]}`, {}, fitTitles[fits]),
      el("td.narrow", {}, need),
      el("td.number", {}, reserved === null ? "-" : formatBytes(reserved)),
      el("td", {}, el("button", { onclick: () => choose(i) }, text)),
    );
  const headings = ["Fits", "Would need", "Reserved", "Change"].map((title) =>
    el("th.narrow", {}, title),
  );
  headings.at(-1).className = "";
  return el(
    "table.remedies",
    { "aria-label": "Changes" },
    el("thead", {}, el("tr", {}, headings)),
    el("tbody", {}, remedies.map(row)),
  );
}

export function adviceCard(pool, state) {
  const { need, caveats, remedies } = pool.advice;
  const verdict = el("p", {}, need);
  const remarks = caveats.map((text) => note(text));
  if (remedies.length === 0) return card("What to change", null, verdict, remarks);
  const table = remedyTable(remedies, (change) => state.set({ change }));
  const chart = new TimeChart(state, "changeZoom");
  state.watch(["change"], () => {
    const chosen = state.index("change", remedies.length) ?? 0;
    for (const [i, button] of table.querySelectorAll("button").entries())
      button.ariaPressed = String(i === chosen);
    chart.setScene(predictionScene(pool, remedies[chosen]));
  });
  const buttons = el("span.bar.end", {}, chart.buttons);
  return card("What to change", buttons, verdict, table, chart.picture, chart.captions, remarks);
}
