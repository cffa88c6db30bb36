// One block: in a tooltip, in a panel, and in a table of many.

import { el, figures, fill, note, siteName, swatch } from "./dom.js";
import { formatBytes, formatCount, formatTime, shortLabel } from "./format.js";
import { frameList } from "./stacks.js";
import { Table } from "./table.js";

const known = (label) =>
  label && label !== "unknown" && !label.endsWith("of no known layer") && label;

const allocatedWhen = ({ beginTime }, { hasClock }) =>
  beginTime === null ? "before the trace" : formatTime(beginTime, hasClock);

const freedWhen = ({ endTime }, { hasClock }) =>
  endTime === null ? "never" : formatTime(endTime, hasClock);

export function blockLines({ history, trace }, index) {
  const block = history.describe(index);
  const about = [formatBytes(block.bytes), known(block.labels.category), block.tensor];
  return [
    el("p", {}, el("b", {}, about.filter(Boolean).join(", "))),
    shortLabel(block.labels.site),
    known(block.layer) && note(block.layer),
    note(`Allocated: ${allocatedWhen(block, trace)}. Freed: ${freedWhen(block, trace)}.`),
    block.freer && known(block.freer.site) && note(`Freed by ${shortLabel(block.freer.site)}`),
  ];
}

function originColumn(title, origin, otherwise, trace) {
  if (!origin) return el("div", {}, el("h4", {}, title), note(otherwise));
  if (origin.site === "unknown" && origin.frames.length === 0)
    return originColumn(title, null, "The trace has no stack for this.");
  return el(
    "div",
    {},
    el("h4", {}, title),
    el("p", {}, siteName(origin.site)),
    origin.isLeftOut ? note("The page leaves this stack out.") : frameList(origin.frames, trace),
  );
}

function blockDetails(selection, moves) {
  const { history, pool, state, block: index } = selection;
  const block = history.describe(index);
  const button = (text, onclick) => el("button", { id: text, onclick }, text);
  const [begin, end] = [history.begins[index], history.ends[index]];
  const phaseAt = (point) => history.isWhole && point > 0 && history.phaseAt(point);
  const older =
    block.start === "total"
      ? "These bytes are older than the trace, which does not divide them into blocks."
      : "The block is older than the trace, which does not say what allocated it.";
  return [
    el(
      "div.bar",
      {},
      figures([
        [
          "Block",
          formatBytes(block.bytes),
          block.bytes >= 1024 && formatCount(block.bytes, "byte"),
        ],
        known(block.labels.category) && ["Category", block.labels.category],
        block.tensor && ["Tensor", block.tensor],
        ["Allocated", allocatedWhen(block, pool.trace), phaseAt(begin)],
        ["Freed", freedWhen(block, pool.trace), phaseAt(end)],
        block.address && ["Address", block.address, block.stream && `stream ${block.stream}`],
      ]),
      el(
        "span.bar.end",
        {},
        moves && [
          button("Zoom to it", moves.showBlock),
          begin > 0 && button("Its allocation", () => moves.step(begin)),
          end <= selection.lastPoint && button("Its free", () => moves.step(end)),
        ],
        button("Close", () => {
          document.getElementById("block").parentNode.querySelector("canvas, input")?.focus();
          state.set({ block: null });
        }),
      ),
    ),
    known(block.layer) && note(`In the layer ${block.layer}`),
    el(
      "div.columns",
      {},
      originColumn("Allocated by", block.origin, older, pool.trace),
      originColumn("Freed by", block.freer, "It is still live when the trace ends.", pool.trace),
    ),
  ];
}

/** `moves` has `step(point)` and `showBlock()`, if there is a chart. */
export function blockPanel(selection, moves) {
  const panel = el("section.block", { id: "block", "aria-label": "Block", tabindex: -1 });
  selection.state.watch(["block"], () => {
    panel.hidden = selection.block === null;
    fill(panel, !panel.hidden && blockDetails(selection, moves));
  });
  return panel;
}

/** From further down the page. */
export function openBlock(state, block) {
  state.set({ block });
  document.getElementById("block").focus();
}

/** Its rows are blocks. */
export function blockTable({ history, pool, state }, stackingOf) {
  const kindOf = (block) => history.kinds[history.kindIds[block]];
  const when = (title, points, whenOf) => ({
    title,
    key: (block) => points[block],
    cell: (block) => whenOf(history.describe(block), pool.trace),
  });
  const opener = (block) =>
    el(
      "button",
      { onclick: () => openBlock(state, block) },
      swatch(stackingOf().bandOfKind[history.kindIds[block]].colour),
      siteName(kindOf(block).labels.site),
      el("span.muted", {}, ` ${kindOf(block).tensor}`),
    );
  const columns = [
    {
      title: "Bytes",
      key: (block) => history.sizes[block],
      cell: (block) => formatBytes(history.sizes[block]),
    },
    history.stackings.category && {
      title: "Category",
      key: (block) => kindOf(block).labels.category,
      cell: (block) => kindOf(block).labels.category,
    },
    when("Allocated", history.begins, allocatedWhen),
    when("Freed", history.ends, freedWhen),
    {
      title: "Allocated by",
      isText: true,
      key: (block) => kindOf(block).labels.site,
      cell: opener,
    },
  ];
  return new Table("Blocks", columns.filter(Boolean));
}
