// What is live at a moment, or what a range did: a flame graph and a table, which one search narrows.

import { blockTable, openBlock } from "./block.js";
import { el, figures, fill, legend, note, searchBox, settingBox, settingChoices } from "./dom.js";
import { FlameGraph, treeOf } from "./flame.js";
import { formatBytes, formatChange, formatCount, formatShare, sumOf } from "./format.js";
import { foundKinds, mentions } from "./selection.js";
import { bytesOf, siteTable } from "./site_table.js";
import { isInternal, pathOf } from "./stacks.js";

const ownerTitles = {
  user: "your code",
  library: "libraries",
  framework: "the framework",
  native: "operators, spans and C++",
};

const rangeParts = {
  kept: ["Kept", "Allocated in the range and kept"],
  allocated: ["Allocated", "Allocated in the range"],
  freed: ["Older and freed", "Older, and freed in the range"],
};

function rangeContents(selection) {
  const { history, range, rangePart, stacking } = selection;
  const parts = Object.entries(rangeParts).map(([part, [name]]) => {
    const blocks = selection.blocksOfRange(part);
    const bytes = sumOf(blocks, (block) => history.sizes[block]);
    return {
      part,
      blocks,
      figure: [name, formatBytes(bytes), `in ${formatCount(blocks.length, "block")}`],
    };
  });
  const { blocks } = parts.find(({ part }) => part === rangePart);
  const change = formatChange(history.levels[range[1]] - history.levels[range[0]]);
  return {
    title: rangeParts[rangePart][1],
    blocks,
    rows: history.rowsOf(blocks, stacking.by),
    about: [
      figures([["Change in live bytes", change], ...parts.map(({ figure }) => figure)]),
      !history.isWhole &&
        el(
          "p.caution",
          {},
          "The change is exact. All else counts only the blocks that the page keeps.",
        ),
    ],
  };
}

const shellWord = (text) =>
  /^[\w:./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

function selectorsOf({ trace, name, planOf }) {
  const module = planOf ? ` --module ${shellWord(planOf)}` : "";
  return `${shellWord(trace.file || trace.path)}${module} --pool ${shellWord(name)}`;
}

/** A listed moment has stacks of its own, also for blocks that the page sums. */
function momentContents(selection) {
  const { history, pool, point, listedMoment, when } = selection;
  const { by } = selection.stacking;
  const blocks = history.liveAt(point);
  const usesListed = listedMoment && !history.isWhole && by === "site" && !selection.showsTensors;
  const summed = usesListed ? [] : history.summedRowsAt(point, by);
  const command = `live ${selectorsOf(pool)} --at event:${history.events[point]} --by ${by}`;
  return {
    title: `Live ${when}`,
    blocks,
    rows: usesListed ? listedMoment.rows : [...history.rowsOf(blocks, by), ...summed],
    about:
      summed.some((row) => row.leftOut) &&
      el(
        "p.caution",
        {},
        `${formatBytes(bytesOf(summed))} of this is in smaller blocks, which the page sums without their stacks. `,
        "A row without a colour of its own lacks its part of those.",
      ),
    command: !pool.isSketch && note("On the command line: ", el("code", {}, command)),
  };
}

class Holders {
  #selection;
  #contents;
  #total;
  #title = el("h3");
  #about = el("div.stack");
  #found = el("p.note", { role: "status" });
  #key = el("div");
  #command = el("div");
  #nothing = note("Nothing.");
  #flame;
  #sites;
  #blocks;
  #parts;
  #internal;
  #body;

  constructor(selection, controls) {
    const { state, pool } = selection;
    this.#selection = selection;
    this.#flame = new FlameGraph(state, (node) => [
      node.name,
      node.place,
      node.source && el("p.code", {}, node.source),
      `${formatBytes(node.bytes)}, ${formatShare(node.bytes, this.#total)} of all`,
    ]);
    this.#sites = siteTable((label) => selection.stacking.bandOf(label).colour, pool.trace);
    this.#blocks = blockTable(selection, () => selection.stacking);
    this.#parts = settingChoices(
      "Blocks of the range",
      state,
      "part",
      Object.keys(rangeParts),
      (part) => rangeParts[part][0],
    );
    this.#internal = settingBox("Show the framework's own frames", state, "internal");
    this.#body = el(
      "div.stack",
      {},
      this.#found,
      this.#flame.element,
      el(
        "div.bar",
        {},
        this.#key,
        el("span.bar.end", {}, settingBox("Inverted", state, "inverted"), this.#internal),
      ),
      this.#sites.element,
      this.#blocks.element,
    );
    this.element = el(
      "section.card",
      {},
      el(
        "div.bar",
        {},
        this.#title,
        this.#parts,
        controls,
        searchBox("Search names or addresses", state, "find"),
      ),
      this.#about,
      this.#nothing,
      this.#body,
      this.#command,
    );
    state.watch(["at", "since", "moment", "part", "by", "tensors"], () => this.#update());
    state.watch(["inverted", "internal"], () => this.#drawFlame());
    state.watch(["find"], () => this.#search());
  }

  #update() {
    const selection = this.#selection;
    this.#contents = (selection.range ? rangeContents : momentContents)(selection);
    const { title, about, command, rows } = this.#contents;
    this.#total = bytesOf(rows);
    this.element.ariaLabel = title;
    fill(this.#title, title);
    this.#about.hidden = !fill(this.#about, about).firstChild;
    fill(this.#command, command);
    this.#parts.hidden = !selection.range;
    this.#body.hidden = rows.length === 0;
    this.#nothing.hidden = rows.length > 0;
    this.#sites.element.hidden = selection.showsTensors;
    this.#blocks.element.hidden = !selection.showsTensors;
    this.#drawFlame();
    this.#search();
  }

  #drawFlame() {
    const { state, pool } = this.#selection;
    const { rows } = this.#contents;
    const items = rows.map((row) => {
      const path = pathOf(row, pool.trace, state.isOn("internal"));
      return { row, bytes: row.bytes, path: state.isOn("inverted") ? path.reverse() : path };
    });
    this.#flame.show(treeOf(`all ${formatBytes(this.#total)}`, items));
    const used = new Set(items.flatMap((item) => item.path.map((step) => step.colour)));
    const entries = Object.entries(ownerTitles).filter(([colour]) => used.has(colour));
    fill(this.#key, legend(entries.map(([colour, name]) => ({ name, colour }))));
    this.#internal.hidden = !rows.some((row) =>
      row.frames.some((frame) => isInternal(frame, pool.trace)),
    );
  }

  #search() {
    const selection = this.#selection;
    const { searched, history } = selection;
    const { rows, blocks } = this.#contents;
    const atAddress = /^0x[\da-f]+$/.test(searched)
      ? blocks.filter((block) => history.addressOf(block) === Number(searched))
      : [];
    const matched = new Set(rows.filter((row) => !searched || mentions(searched, row)));
    this.#flame.highlight((item) => !searched || matched.has(item.row));
    if (selection.showsTensors) {
      const found = foundKinds(selection);
      this.#blocks.show(
        blocks.filter((block) => found[history.kindIds[block]] || atAddress.includes(block)),
      );
    } else {
      this.#sites.show([...matched], this.#total);
    }
    const bytes = bytesOf([...matched]);
    this.#found.hidden = !searched;
    if (atAddress.length > 0) {
      const opener = (block) =>
        el(
          "button.link",
          { onclick: () => openBlock(selection.state, block) },
          `A block of ${formatBytes(history.sizes[block])} is at that address.`,
        );
      fill(this.#found, atAddress.map(opener));
      return;
    }
    fill(
      this.#found,
      matched.size > 0
        ? `${formatBytes(bytes)} matches, ${formatShare(bytes, this.#total)} of all.`
        : "Nothing matches.",
      rows.some((row) => row.leftOut) && " What the page sums is only found by its label.",
    );
  }
}

export const holdersCard = (selection, controls) => new Holders(selection, controls).element;
