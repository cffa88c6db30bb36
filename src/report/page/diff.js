// What changed from one run to another: all pairs of pools, and then the pair that is open.

import { ViewState } from "./address.js";
import { TimeChart } from "./chart.js";
import {
  card,
  el,
  figures,
  fill,
  legend,
  note,
  searchBox,
  settingChoices,
  siteName,
} from "./dom.js";
import { findingsCard } from "./findings.js";
import { FlameGraph, treeOf } from "./flame.js";
import { fileName, formatBytes, formatChange, formatShare, highestOf, sumOf } from "./format.js";
import { resolutionNote } from "./pool_scene.js";
import { isBursty } from "./selection.js";
import { isInternal } from "./stacks.js";
import { meter, Table } from "./table.js";

const changeOf = ({ before, after }) => after - before;
const sideNames = ["old", "new"];

function changeColumns(rows) {
  const largest = highestOf(rows, (row) => Math.abs(changeOf(row))) || 1;
  const bytes = (value) => (value > 0 ? formatBytes(value) : "-");
  return [
    {
      title: "Change",
      key: (row) => Math.abs(changeOf(row)),
      cell: (row) => [
        formatChange(changeOf(row)),
        meter(Math.abs(changeOf(row)) / largest, changeOf(row) > 0 ? "site-1" : "site-0"),
      ],
    },
    { title: "Old", key: (row) => row.before, cell: (row) => bytes(row.before) },
    { title: "New", key: (row) => row.after, cell: (row) => bytes(row.after) },
  ];
}

function overlayScene(sides, hasClock, axis) {
  const lines = sides.map(({ pool, name, colour }) => {
    const places = axis === "time" ? pool.history.times : pool.history.events;
    const times = places.map((place) => place - places[0]);
    return {
      times,
      bytes: pool.history.levels,
      end: times.at(-1),
      name,
      colour,
      shape: name === "old" ? "dashed" : "line",
    };
  });
  const peaks = sides.map(({ pool, name }, i) => ({
    name: `${name} peak`,
    time: lines[i].times[pool.moments[0].point],
    bytes: pool.peak,
  }));
  const resolution = resolutionNote([sides[0].pool, sides.at(-1).pool]);
  return {
    hasClock: hasClock && axis === "time",
    lines,
    // Two labels in one place could not be read.
    peaks: peaks
      .sort((a, b) => b.bytes - a.bytes)
      .filter((peak, i) => i === 0 || peak.bytes < 0.9 * peaks[0].bytes),
    failures: [],
    capacity: sides.at(-1).pool.capacity,
    zoomNote: () => ["Each run counts from its own first event. ", resolution],
  };
}

function overlayCard(pools, state) {
  const sides = pools.flatMap((pool, side) =>
    pool ? [{ pool, name: sideNames[side], colour: `site-${side}` }] : [],
  );
  const hasClock = sides[0].pool.trace.hasClock;
  if (sides.some(({ pool }) => pool.trace.hasClock !== hasClock || pool.allocs + pool.frees === 0))
    return null;
  let axes = ["time"];
  if (hasClock && !sides.some(({ pool }) => pool.isSketch))
    axes = sides.some(({ pool }) => isBursty(pool.history))
      ? ["events", "time"]
      : ["time", "events"];
  const chart = new TimeChart(state, "zoom");
  let shown = state.choice("axis", axes);
  state.watch(["axis"], () => {
    const axis = state.choice("axis", axes);
    chart.setScene(overlayScene(sides, hasClock, axis));
    if (axis !== shown) chart.show(null);
    shown = axis;
  });
  const controls = [
    axes.length > 1 &&
      settingChoices("Axis", state, "axis", axes, (axis) =>
        axis === "time" ? "Time" : "Event order",
      ),
    el("span.note.end", {}, "Drag to zoom in"),
    chart.buttons,
  ];
  return card("Memory over time", controls, chart.picture, chart.captions);
}

/** By function and file name, since lines and folders move between two versions of a program. */
function changedPaths(pools) {
  const paths = new Map();
  for (const [side, pool] of pools.entries()) {
    for (const row of pool?.moments[0].rows ?? []) {
      const frames = row.frames.filter((frame) => !isInternal(frame, pool.trace));
      const steps = frames.map(({ name, file }) => ({
        name,
        detail: fileName(file),
      }));
      const path = (steps.length > 0 ? steps : [{ name: row.site }]).map((step) => ({
        ...step,
        key: `${step.name}\n${step.detail}`,
      }));
      const key = path.map((step) => step.key).join("\n");
      if (!paths.has(key)) paths.set(key, { path, text: key.toLowerCase(), before: 0, after: 0 });
      paths.get(key)[side === 0 ? "before" : "after"] += row.bytes;
    }
  }
  return [...paths.values()]
    .filter(changeOf)
    .map((item) => ({ ...item, bytes: Math.abs(changeOf(item)) }));
}

/** Null unless the page holds every stack of both sides, which it takes to tell what changed. */
function changeFlame(pools, state) {
  if (pools.some((pool) => pool?.isSketch || pool?.moments[0].rows.some((row) => row.leftOut)))
    return null;
  const top = treeOf("all changes", changedPaths(pools));
  for (const nodes = [top]; nodes.length > 0; ) {
    const node = nodes.pop();
    node.change = sumOf(node.items, changeOf);
    node.colour = { 1: "user", 0: "framework", "-1": "library" }[Math.sign(node.change)];
    for (const child of node.children.values()) nodes.push(child);
  }
  const flame = new FlameGraph(state, ({ name, detail, bytes, change }) => [
    name,
    detail,
    `${formatChange(change)}: ${formatBytes((bytes + change) / 2)} more, and ${formatBytes((bytes - change) / 2)} less`,
  ]);
  flame.show(top);
  return top.bytes > 0 ? flame : null;
}

function changesCard(pair, pools, state) {
  const title = "What changed at the peak";
  if (pair.sites.length === 0) return card(title, null, note("Each site holds the same."));
  const nameOf = ({ site, oldSite }) => [
    siteName(site),
    oldSite && oldSite !== site && note(`was ${oldSite}`),
  ];
  const table = new Table("Changes by site", [
    ...changeColumns(pair.sites),
    { title: "Site", isText: true, key: (row) => row.site, cell: nameOf },
  ]);
  const flame = changeFlame(pools, state);
  state.watch(["find"], () => {
    const text = state.text("find").trim().toLowerCase();
    table.show(
      pair.sites.filter((row) => `${row.site}\n${row.oldSite}`.toLowerCase().includes(text)),
    );
    flame?.highlight((item) => item.text.includes(text));
  });
  const key = legend([
    { name: "holds more", colour: "user" },
    { name: "holds less", colour: "library" },
  ]);
  return card(
    title,
    searchBox("Search sites", state, "find"),
    flame && [flame.element, key],
    table.element,
  );
}

export class DiffView {
  #index;
  #link;
  #opened = el("div.stack");
  #turn = 0;

  /** `link(place)` gives the address of `{pair}`, or of `{view, trace, pool}`. */
  constructor(index, link) {
    this.#index = index;
    this.#link = link;
    this.element = el("div.stack");
  }

  async show(place) {
    const { runs, diff } = this.#index;
    const pair = diff.pairs[Number(place.pair)] ?? diff.pairs[0];
    const state = new ViewState(place);
    fill(
      this.element,
      findingsCard(diff.findings),
      diff.pairs.length > 1 && this.#pairsCard(diff.pairs, state),
      this.#opened,
    );
    if (!pair) return;
    const links = [pair.oldLink, pair.newLink];
    const turn = ++this.#turn;
    const pools = await Promise.all(
      links.map((link, side) => link && runs[side].traces[link[0]].loadPool(link[1])),
    );
    if (turn !== this.#turn) return;
    const isLeftOut = pools.includes(false);
    const change = pair.newPeak - pair.oldPeak;
    const sideLinks = links.map(
      (link, side) =>
        link &&
        el(
          "a",
          { href: this.#link({ view: side + 1, trace: link[0], pool: link[1] }) },
          `Open in the ${sideNames[side]} run`,
        ),
    );
    fill(
      this.#opened,
      el("div.heading.bar", {}, el("h2", {}, pair.name), el("span.bar.end", {}, sideLinks)),
      el(
        "section.card",
        { "aria-label": "Figures" },
        figures([
          ["Old peak", pair.oldLink ? formatBytes(pair.oldPeak) : "absent"],
          ["New peak", pair.newLink ? formatBytes(pair.newPeak) : "absent"],
          [
            "Change",
            formatChange(change),
            pair.oldPeak > 0 && formatShare(Math.abs(change), pair.oldPeak),
          ],
          pair.reservedChange !== null && ["Most reserved", formatChange(pair.reservedChange)],
        ]),
      ),
      isLeftOut ? note("The page has no room for this pool's charts.") : overlayCard(pools, state),
      changesCard(pair, isLeftOut ? [] : pools, state),
    );
  }

  #pairsCard(pairs, state) {
    const rows = pairs.map(({ name, oldPeak, newPeak }, pair) => ({
      name,
      pair,
      before: oldPeak,
      after: newPeak,
    }));
    const onclick = () => this.#opened.scrollIntoView();
    const table = new Table("Peaks", [
      ...changeColumns(rows),
      {
        title: "Pool",
        isText: true,
        key: (row) => row.name.replace(/\d+/g, (digits) => digits.padStart(8, "0")),
        cell: ({ name, pair }) => el("a", { href: this.#link({ pair }), onclick }, name),
      },
    ]);
    state.watch(["pools"], () => {
      const text = state.text("pools").trim().toLowerCase();
      table.show(rows.filter((row) => row.name.toLowerCase().includes(text)));
    });
    return card("Peaks", searchBox("Search pools", state, "pools"), table.element);
  }
}
