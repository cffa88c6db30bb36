// What is live at one moment: a flame graph and a table, which one search narrows.

import { card, el, fill, legend, note, searchBox, siteName, swatch } from "./dom.js";
import { FlameGraph, treeOf } from "./flame.js";
import { formatBytes, formatCount, formatShare, sumOf } from "./format.js";
import { meter, pagedInto, Table } from "./table.js";

const bytesOf = (rows) => sumOf(rows, (row) => row.bytes);
const blocksOf = (rows) =>
  rows.every((row) => row.blocks === null) ? null : sumOf(rows, (row) => row.blocks);

/** A snapshot's frames without Python source are C++; in other formats they are operators and spans. */
export function isInternal(frame, trace) {
  if (frame.owner !== "native") return frame.owner === "framework";
  return trace.format === "snapshot" || frame.name.startsWith("<built-in");
}

function pathOf(row, frames) {
  if (frames.length === 0) {
    const detail = row.summed > 0 && `(${formatCount(row.summed, "smaller stack")})`;
    return [
      {
        key: row.site + detail,
        name: row.site,
        detail,
        colour: row.kind === "site" ? "native" : "unknown",
      },
    ];
  }
  return frames.map((frame) => ({
    key: frame,
    name: frame.name,
    detail: frame.place.slice(frame.place.lastIndexOf("/") + 1),
    place: frame.place,
    colour: frame.owner,
  }));
}

const ownerTitles = {
  user: "your code",
  library: "libraries",
  framework: "the framework",
  native: "operators, spans and C++",
};

/** Innermost first. Long runs of internal frames are folded, unless there is nothing else. */
function frameItems(frames, trace) {
  const item = (frame) => el(`li.${frame.owner}`, {}, frame.text);
  const runs = [];
  for (const frame of [...frames].reverse()) {
    const isFolded = isInternal(frame, trace);
    if (runs.at(-1)?.isFolded !== isFolded) runs.push({ isFolded, items: [] });
    runs.at(-1).items.push(item(frame));
  }
  return runs.map(({ isFolded, items }) => {
    if (!isFolded || items.length < 3 || runs.length === 1) return items;
    const summary = el("summary.muted", {}, formatCount(items.length, "internal frame"));
    return el("li", {}, el("details", {}, summary, el("ol.frames", {}, items)));
  });
}

function stackList(rows, total, trace) {
  const describe = (row) =>
    `${formatBytes(row.bytes)} (${formatShare(row.bytes, total)}) in ${formatCount(row.blocks ?? 0, "block")}`;
  const entry = (row) => {
    if (row.summed > 0)
      return note(
        `${describe(row)}, from ${formatCount(row.summed, "smaller stack")} that the page leaves out`,
      );
    const summary = el(
      "summary",
      {},
      `${describe(row)}; ${formatCount(row.frames.length, "frame")}, innermost first`,
    );
    const frames = el("ol.frames.code", {}, frameItems(row.frames, trace));
    return el("details", { open: row === rows[0] ? "" : undefined }, summary, frames);
  };
  const list = el("div");
  return [list, pagedInto(list, rows, 8, entry)];
}

/** Sites, each of which opens to its stacks. Gives `{element, show(rows)}`. */
export function siteTable(total, { colourOfSite, trace }) {
  const table = new Table(
    "Live bytes by site",
    [
      { title: "Bytes", key: (site) => site.bytes, cell: (site) => formatBytes(site.bytes) },
      {
        title: "Share",
        key: (site) => site.bytes,
        cell: (site) => [
          formatShare(site.bytes, total),
          meter(site.bytes / total, colourOfSite(site.name)),
        ],
      },
      {
        title: "Blocks",
        key: (site) => site.blocks ?? -1,
        cell: (site) => (site.blocks === null ? "-" : formatCount(site.blocks)),
      },
      {
        title: "Held by",
        isText: true,
        key: (site) => site.name,
        cell: (site) => [swatch(colourOfSite(site.name)), siteName(site.name)],
      },
    ],
    (site) =>
      site.rows.some((row) => row.frames.length > 0) && (() => stackList(site.rows, total, trace)),
  );
  const show = (rows) => {
    const bySite = new Map(rows.map((row) => [row.site, []]));
    for (const row of rows) bySite.get(row.site).push(row);
    table.show(
      Array.from(bySite, ([name, own]) => ({
        name,
        rows: own,
        bytes: bytesOf(own),
        blocks: blocksOf(own),
      })),
    );
  };
  return { element: table.element, show };
}

export function holdersCard(pool, { rows }, when, momentChoices) {
  const total = bytesOf(rows);
  const flame = new FlameGraph((node) => [
    node.name,
    node.place,
    `${formatBytes(node.bytes)}, ${formatShare(node.bytes, total)} of what is live`,
  ]);
  const key = el("div");
  const drawFlame = (showsInternal) => {
    const items = rows.map((row) => {
      const frames = row.frames.filter((frame) => showsInternal || !isInternal(frame, pool.trace));
      return { row, bytes: row.bytes, path: pathOf(row, frames) };
    });
    flame.show(treeOf(`all ${formatBytes(total)}`, items));
    const used = new Set(items.flatMap((item) => item.path.map((step) => step.colour)));
    const entries = Object.entries(ownerTitles).filter(([colour]) => used.has(colour));
    fill(key, legend(entries.map(([colour, name]) => ({ name, colour }))));
  };
  const table = siteTable(total, pool);
  const found = el("p.note", { role: "status" });
  const search = (text) => {
    const matches = (row) =>
      row.site.toLowerCase().includes(text) ||
      row.frames.some((frame) => frame.lowerCase.includes(text));
    const matched = new Set(rows.filter(matches));
    const bytes = bytesOf([...matched]);
    flame.highlight((item) => matched.has(item.row));
    table.show([...matched]);
    const isCut = rows.some((row) => row.summed > 0);
    found.hidden = !text;
    fill(
      found,
      matched.size > 0
        ? `${formatBytes(bytes)} matches, ${formatShare(bytes, total)} of what is live.`
        : "Nothing matches.",
      isCut && " Stacks that the page leaves out are only found by their site.",
    );
  };
  drawFlame(false);
  search("");

  const hasInternal = rows.some((row) => row.frames.some((frame) => isInternal(frame, pool.trace)));
  const toggle = el("input", { type: "checkbox", onchange: () => drawFlame(toggle.checked) });
  const internals =
    hasInternal && el("label.note.end", {}, toggle, " Show the framework's own frames");
  const controls = [momentChoices, total > 0 && searchBox("Search sites and frames", search)];
  if (total === 0) return card(`Live ${when}`, controls, note("Nothing was live."));
  return card(
    `Live ${when}`,
    controls,
    found,
    flame.element,
    el("div.bar", {}, key, internals),
    table.element,
  );
}
