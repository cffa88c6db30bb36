// One pool: its figures, its chart, and what was live at its notable moments.

import { timeChart } from "./chart.js";
import { chunksCard } from "./chunks.js";
import { card, choices, el, figures, fill, note } from "./dom.js";
import {
  formatBytes,
  formatCount,
  formatShare,
  formatTime,
  highestOf,
  shortened,
  sumOf,
  withoutFolders,
} from "./format.js";
import { holdersCard, siteTable } from "./holders.js";
import { segmentsCard } from "./segments.js";

function figuresCard(pool) {
  const { time } = pool.moments[0];
  const when = [
    time !== null && `at ${formatTime(time, pool.trace.hasClock)}`,
    pool.peakStep !== null && `in step ${pool.peakStep}`,
  ];
  const disagrees = pool.counterPeak !== null && pool.counterPeak !== pool.peak;
  return el(
    "section.card",
    { "aria-label": "Figures" },
    figures([
      [
        pool.sizesAreRequested ? "Peak, as requested" : "Peak",
        formatBytes(pool.peak),
        when.filter(Boolean).join(", "),
      ],
      pool.peakReserved !== null && ["Most reserved", formatBytes(pool.peakReserved)],
      pool.capacity !== null && [
        "Capacity",
        formatBytes(pool.capacity),
        `peak is ${formatShare(pool.peak, pool.capacity)}`,
      ],
      ["Start", formatBytes(pool.start)],
      ["End", formatBytes(pool.end)],
      [
        "Allocations",
        formatCount(pool.allocs),
        pool.ooms > 0 && `and ${formatCount(pool.ooms)} failed`,
      ],
    ]),
    disagrees &&
      el(
        "p.caution",
        {},
        `The allocator's own counter peaks at ${formatCount(pool.counterPeak)} bytes, the replay at ${formatCount(pool.peak)}.`,
      ),
    pool.isSketch &&
      note("This comes from a saved result, which holds a coarse timeline and no stacks."),
  );
}

/** The steadiest at the bottom, so that the bands above it keep their shape. */
function stackingOrder(bands) {
  const restlessness = ({ bytes, colour }) => {
    const travelled = bytes.reduce(
      (sum, level, i) => sum + Math.abs(level - (bytes[i - 1] ?? level)),
      0,
    );
    return colour === "other" ? Infinity : travelled / highestOf(bytes, Number);
  };
  return bands
    .map((band) => [
      restlessness(band),
      { ...band, name: shortened(withoutFolders(band.name), 100) },
    ])
    .sort(([a], [b]) => a - b)
    .map(([, band]) => band);
}

export function resolutionNote(pools) {
  return (from, until, isWhole) => {
    if (pools.every((pool) => pool.hasEveryEvent))
      return "Each pixel shows the highest level within it.";
    const general = "The page holds the highest level of each short span, and so every peak.";
    if (isWhole || pools.length > 1) return general;
    const [begin, end] = [Math.floor(from), Math.ceil(until)].map(
      (time) => time + (pools[0].trace.hasClock ? "ns" : ""),
    );
    return [
      general,
      " For more detail, make a report with ",
      el("code", {}, `--from ${begin} --until ${end}`),
    ];
  };
}

function chartCard(pool) {
  const { numbers } = pool.steps;
  return timeChart({
    hasClock: pool.trace.hasClock,
    live: pool.live,
    bands: stackingOrder(pool.bands),
    lines:
      pool.reserved.times.length > 0
        ? [{ ...pool.reserved, name: "reserved", colour: "text", shape: "line" }]
        : [],
    capacity: pool.capacity,
    peaks: [{ name: "peak", time: pool.moments[0].time ?? pool.live.times[0], bytes: pool.peak }],
    failures: pool.failures,
    steps: { ...pool.steps, isWhole: numbers.at(-1) - numbers[0] === numbers.length - 1 },
    zoomNote: resolutionNote([pool]),
  });
}

function momentName(pool, { kind }) {
  const first = pool.ooms > 1 ? "first failure" : "failure";
  return { peak: "peak", first_failure: first, last_failure: "last failure", end: "end" }[kind];
}

function momentCards(pool) {
  const cards = el("div.stack");
  const names = pool.moments.map((moment) => momentName(pool, moment));
  const show = (index) => {
    const focused = document.activeElement;
    const moment = pool.moments[index];
    const when = `at the ${names[index]}`;
    fill(
      cards,
      holdersCard(pool, moment, when, names.length > 1 && buttons),
      moment.layout?.segments.length > 0 && segmentsCard(pool, moment.layout, when),
    );
    if (buttons.contains(focused)) focused.focus({ preventScroll: true });
  };
  const first = pool.failures.length > 0 ? 1 : 0;
  const buttons = choices(
    "Moment",
    names.map((name) => name[0].toUpperCase() + name.slice(1)),
    first,
    show,
  );
  show(first);
  return cards;
}

function planCard({ name, space, total, rows }) {
  const peak = sumOf(rows, (row) => row.bytes);
  const table = siteTable(peak, { colourOfSite: () => "other" });
  table.show(rows);
  return card(
    `Inside ${name}${space === 0 ? "" : `, memory space ${space}`}`,
    null,
    note(
      `This compiled module ran at the peak. Its plan sets aside ${formatBytes(total)}, of which ${formatBytes(peak)} is live at its own peak. `,
      "For its stacks and chunks, make a report with ",
      el("code", {}, "--module"),
      ".",
    ),
    table.element,
  );
}

export function poolCards(pool) {
  const hasHistory = pool.allocs + pool.frees > 0 || pool.failures.length > 0;
  return [
    figuresCard(pool),
    hasHistory && chartCard(pool),
    pool.chunks.length > 0 && chunksCard(pool),
    momentCards(pool),
    pool.plans.map(planCard),
  ];
}
