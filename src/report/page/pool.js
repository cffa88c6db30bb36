// One pool: its figures, its chart, what was live at the chosen moment, and what to change.

import { adviceCard } from "./advice.js";
import { blockPanel } from "./block.js";
import { chunksCard } from "./chunks.js";
import { card, el, figures, note } from "./dom.js";
import { formatBytes, formatCount, formatShare, formatTime } from "./format.js";
import { holdersCard } from "./holders.js";
import { chartCard, stackingControls } from "./pool_chart.js";
import { segmentsCard } from "./segments.js";
import { Selection } from "./selection.js";
import { bytesOf, siteTable } from "./site_table.js";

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

function planCard({ name, space, total, rows }) {
  const peak = bytesOf(rows);
  const table = siteTable(() => "other");
  table.show(rows, peak);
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

export function poolCards(pool, state) {
  const selection = new Selection(pool, state);
  const hasHistory = pool.allocs + pool.frees > 0 || pool.failures.length > 0;
  return [
    figuresCard(pool),
    hasHistory ? chartCard(selection) : blockPanel(selection),
    pool.chunks.length > 0 && chunksCard(pool),
    holdersCard(selection, !hasHistory && stackingControls(selection)),
    pool.moments.some(({ layout }) => layout?.segments.length > 0) && segmentsCard(selection),
    pool.advice && adviceCard(pool, state),
    pool.plans.map(planCard),
  ];
}
