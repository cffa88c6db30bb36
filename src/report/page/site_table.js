// Rows of bytes, by their labels. Each label opens to its stacks.

import { el, note, siteName, swatch } from "./dom.js";
import { formatBytes, formatCount, formatShare, shortLabel, sumOf } from "./format.js";
import { frameList } from "./stacks.js";
import { meter, pagedInto, Table } from "./table.js";

export const bytesOf = (rows) => sumOf(rows, (row) => row.bytes);

/** Largest first. */
function sumsBy(rows, keyOf) {
  const groups = new Map(rows.map((row) => [keyOf(row), []]));
  for (const row of rows) groups.get(keyOf(row)).push(row);
  return Array.from(groups.values(), (own) => ({
    ...own[0],
    rows: own,
    bytes: bytesOf(own),
    blocks: own.some((row) => row.blocks === null) ? null : sumOf(own, (row) => row.blocks),
  })).sort((a, b) => b.bytes - a.bytes);
}

function stackList({ rows, label, total }, trace) {
  const stacks = sumsBy(rows, (row) =>
    row.frames.length > 0 ? row.frames : row.site + row.leftOut,
  );
  const entry = (stack) => {
    const amount = [
      `${formatBytes(stack.bytes)} (${formatShare(stack.bytes, total)})`,
      stack.blocks !== null && ` in ${formatCount(stack.blocks, "block")}`,
      stack.site !== label && `, ${shortLabel(stack.site)}`,
    ];
    if (stack.frames.length === 0) return note(amount, stack.leftOut && `: ${stack.leftOut}`);
    const depth = `; ${formatCount(stack.frames.length, "frame")}, innermost first`;
    return el(
      "details",
      { open: stack === stacks[0] ? "" : undefined },
      el("summary", {}, amount, depth),
      frameList(stack.frames, trace),
    );
  };
  const list = el("div");
  return [list, pagedInto(list, stacks, 8, entry)];
}

/** Gives `{element, show(rows, total)}`. */
export function siteTable(colourOfLabel, trace) {
  const table = new Table(
    "Bytes by holder",
    [
      {
        title: "Bytes",
        key: (sum) => sum.bytes,
        cell: (sum) =>
          el(
            "data",
            { value: sum.bytes, title: formatCount(sum.bytes, "byte") },
            formatBytes(sum.bytes),
          ),
      },
      {
        title: "Share",
        key: (sum) => sum.bytes,
        cell: ({ bytes, total, label }) => [
          formatShare(bytes, total),
          meter(bytes / total, colourOfLabel(label)),
        ],
      },
      {
        title: "Blocks",
        key: (sum) => sum.blocks ?? -1,
        cell: (sum) => (sum.blocks === null ? "-" : formatCount(sum.blocks)),
      },
      {
        title: "Held by",
        isText: true,
        key: (sum) => sum.label,
        cell: ({ label }) => [swatch(colourOfLabel(label)), siteName(label)],
      },
    ],
    (sum) => sum.rows.some((row) => row.frames.length > 0) && (() => stackList(sum, trace)),
  );
  const show = (rows, total) =>
    table.show(sumsBy(rows, (row) => row.label).map((sum) => ({ ...sum, total })));
  return { element: table.element, show };
}
