// A snapshot's segments, flowing like words in a paragraph, so that the holes between blocks show.

import { blockLines, openBlock } from "./block.js";
import { boxMap } from "./box_map.js";
import { el, figures, fill, legend, note, settingChoices } from "./dom.js";
import { clamp, formatBytes, formatCount, formatShare, shortLabel, sumOf } from "./format.js";
import { layoutAt } from "./layout.js";
import { hatching, paintBox } from "./surface.js";
import { colourOf } from "./theme.js";

const segmentGap = 5;
const leastSegmentWidth = 4;

function flowSegments(segments, width) {
  const lines = clamp(Math.ceil(segments.length / 10), 1, 16);
  const scale = (lines * width * 0.8) / sumOf(segments, (segment) => segment.bytes);
  const height = segments.length > 1500 ? 9 : 18;
  const pitch = height + 6;
  const boxes = [];
  let [x, y] = [0, 2];
  const breakLine = () => {
    [x, y] = [0, y + pitch];
  };
  for (const segment of segments) {
    const length = Math.max(leastSegmentWidth, segment.bytes * scale);
    if (x > 0 && x + Math.min(length, width / 5) > width) breakLine();
    for (const piece of segment.pieces) {
      for (let rest = (length * piece.bytes) / segment.bytes; rest > 1e-9; ) {
        if (x >= width) breakLine();
        const part = Math.min(rest, width - x);
        boxes.push({ segment, piece, x, y, width: part, height });
        x += part;
        rest -= part;
      }
    }
    x += segmentGap;
  }
  return { boxes, height: y + pitch };
}

function paintSegments(pen, boxes, { history, stacking, pool }) {
  const stripes = hatching(pen);
  const colours = new Map();
  const colourOfPiece = ({ block, site }) => {
    const name =
      block === undefined
        ? pool.colourOfSite(site)
        : stacking.bandOfKind[history.kindIds[block]].colour;
    if (!colours.has(name)) colours.set(name, colourOf(name));
    return colours.get(name);
  };
  const [paper, edge, ink] = ["card", "muted", "text"].map(colourOf);
  for (const { segment, piece, x, y, width, height } of boxes) {
    const filled = (height * piece.used) / piece.bytes;
    if (filled < height) {
      pen.fillStyle = stripes;
      pen.fillRect(x, y, width, height - filled);
    }
    pen.fillStyle = colourOfPiece(piece);
    pen.fillRect(x, y + height - filled, width, filled);
    pen.fillStyle = paper;
    if (width > 4 && piece !== segment.pieces[0]) pen.fillRect(x, y, 0.7, height);
    pen.fillStyle = edge;
    pen.fillRect(x, y - 1, width, 1);
    pen.fillStyle = segment.isPrivate ? ink : edge;
    pen.fillRect(x, y + height, width, segment.isPrivate ? 3 : 1);
  }
  for (const [i, { segment, x, y, width, height }] of boxes.entries()) {
    if (segment !== boxes[i - 1]?.segment) paintBox(pen, "muted", x, y, 1, height);
    if (segment !== boxes[i + 1]?.segment) paintBox(pen, "muted", x + width - 1, y, 1, height);
  }
}

function describePiece({ segment, piece }, pool, { lacksBlocks }) {
  const idle = piece.bytes - piece.used;
  const unused = lacksBlocks ? "idle, or in smaller blocks" : "idle";
  const blocks = `${formatCount(piece.blocks, "block")} of ${formatBytes(piece.used)}`;
  const hole = lacksBlocks ? `${formatBytes(idle)} ${unused}` : `A hole of ${formatBytes(idle)}`;
  const kind = [
    segment.isExpandable && "expandable",
    "segment",
    segment.isPrivate && "of a private pool",
  ];
  return [
    piece.blocks === 0 ? hole : blocks + (idle > 0 ? `, with ${formatBytes(idle)} ${unused}` : ""),
    piece.blocks === 1 && piece.block !== undefined ? blockLines(pool, piece.block) : piece.site,
    note(
      `In the ${kind.filter(Boolean).join(" ")} at ${segment.address}`,
      segment.stream && segment.stream !== "0" && `, on stream ${segment.stream}`,
      `: ${formatBytes(segment.bytes)}, of which ${formatBytes(segment.idle)} is ${unused}.`,
      segment.reserver && ` Reserved for ${shortLabel(segment.reserver)}`,
    ),
  ];
}

function layoutFigures(layout) {
  const { segments, omitted, reserved, idle, lacksBlocks } = layout;
  const all = [
    "Reserved",
    formatBytes(reserved),
    `in ${formatCount(segments.length + omitted, "segment")}`,
  ];
  if (lacksBlocks) return figures([all]);
  return figures([
    all,
    ["Idle", formatBytes(idle), formatShare(idle, reserved)],
    ["Largest hole", formatBytes(layout.largestHole)],
    segments.some((segment) => segment.isPrivate) && [
      "Idle in private pools",
      formatBytes(layout.privateIdle),
    ],
    ["Padding", formatBytes(layout.padding)],
  ]);
}

function layoutCaptions({ segments, omitted, unplaced, lacksBlocks }, { settings }) {
  const hasPrivate = segments.some((segment) => segment.isPrivate);
  return [
    legend([
      { name: lacksBlocks ? "idle, or smaller blocks" : "idle", colour: "other", shape: "hatched" },
      ...(hasPrivate ? [{ name: "private pool", colour: "text", shape: "line" }] : []),
    ]),
    lacksBlocks &&
      el(
        "p.caution",
        {},
        "Only the largest blocks are drawn. The peak, the failures and the end have all of theirs.",
      ),
    note(
      "A request must fit into one hole, or it needs a new segment.",
      omitted > 0 &&
        ` The ${formatCount(omitted, "segment")} with the least idle bytes are left out.`,
      unplaced > 0 &&
        !lacksBlocks &&
        ` ${formatBytes(unplaced)} of live blocks lie in no segment that the file records.`,
      settings && [" The allocator's settings: ", el("code", {}, settings)],
    ),
  ];
}

/** Null if the page cannot tell. */
function chosenLayout({ history, point, listedMoment }) {
  const hasRanges = history.ranges.length > 0;
  if (listedMoment && !(history.isWhole && hasRanges)) return listedMoment.layout;
  return hasRanges ? layoutAt(history, point) : null;
}

export function segmentsCard(selection) {
  const { pool, state } = selection;
  let layout;
  let segments = [];
  const surface = boxMap({
    label: "Segments, with their blocks and holes",
    layOut: (width) => flowSegments(segments, width),
    paint: (pen, boxes) => paintSegments(pen, boxes, selection),
    describe: (box) => describePiece(box, pool, layout),
    open: ({ piece }) => piece.block !== undefined && openBlock(state, piece.block),
  });
  const orders = { idle: "Most idle first", address: "By address" };
  const order = settingChoices("Order", state, "order", Object.keys(orders), (key) => orders[key]);
  const [title, summary, captions] = [el("h3"), el("div"), el("div.stack")];
  const heading = el("div.bar", {}, title, el("span.end", {}, order));
  const element = el("section.card", {}, heading, summary, surface.canvas, captions);
  state.watch(["at", "moment", "by", "order"], () => {
    layout = chosenLayout(selection);
    segments = [...(layout?.segments ?? [])];
    if (state.text("order") !== "address")
      segments.sort((a, b) => b.idle - a.idle || b.bytes - a.bytes);
    element.ariaLabel = `Segments ${selection.when}`;
    fill(title, element.ariaLabel);
    fill(
      summary,
      layout
        ? layoutFigures(layout)
        : note("The page has the segments only of the peak, the failures and the end."),
    );
    fill(captions, layout && layoutCaptions(layout, pool));
    surface.repaint();
  });
  return element;
}
