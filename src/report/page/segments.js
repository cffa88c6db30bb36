// A snapshot's segments, flowing like words in a paragraph, so that the holes between blocks show.

import { boxMap } from "./box_map.js";
import { card, choices, el, figures, legend, note } from "./dom.js";
import { clamp, formatBytes, formatCount, formatShare, sumOf } from "./format.js";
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

function paintSegments(pen, boxes, pool) {
  const stripes = hatching(pen);
  const colours = new Map(pool.bands.map((band) => [band.name, colourOf(band.colour)]));
  const [other, paper, edge, ink] = ["other", "card", "muted", "text"].map(colourOf);
  for (const { segment, piece, x, y, width, height } of boxes) {
    const filled = (height * piece.used) / piece.bytes;
    pen.fillStyle = stripes;
    pen.fillRect(x, y, width, height - filled);
    pen.fillStyle = colours.get(piece.site) ?? other;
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

function describePiece({ segment, piece }) {
  const idle = piece.bytes - piece.used;
  const blocks = `${formatCount(piece.blocks, "block")} of ${formatBytes(piece.used)}`;
  const kind = [
    segment.isExpandable && "expandable",
    "segment",
    segment.isPrivate && "of a private pool",
  ];
  return [
    piece.blocks === 0
      ? `A hole of ${formatBytes(idle)}`
      : blocks + (idle > 0 ? `, with ${formatBytes(idle)} idle` : ""),
    piece.site,
    note(
      `In the ${kind.filter(Boolean).join(" ")} at ${segment.address}: `,
      `${formatBytes(segment.bytes)}, of which ${formatBytes(segment.idle)} is idle`,
    ),
  ];
}

export function segmentsCard(pool, layout, when) {
  const orders = [
    [...layout.segments].sort((a, b) => b.idle - a.idle || b.bytes - a.bytes),
    layout.segments,
  ];
  let [segments] = orders;
  const surface = boxMap({
    label: "Segments, with their blocks and holes",
    layOut: (width) => flowSegments(segments, width),
    paint: (pen, boxes) => paintSegments(pen, boxes, pool),
    describe: describePiece,
  });
  const order = choices("Order", ["Most idle first", "By address"], 0, (index) => {
    segments = orders[index];
    surface.repaint();
  });
  const hasPrivate = segments.some((segment) => segment.isPrivate);
  return card(
    `Segments ${when}`,
    el("span.end", {}, order),
    figures([
      [
        "Reserved",
        formatBytes(layout.reserved),
        `in ${formatCount(segments.length + layout.omitted, "segment")}`,
      ],
      ["Idle", formatBytes(layout.idle), formatShare(layout.idle, layout.reserved)],
      ["Largest hole", formatBytes(layout.largestHole)],
      hasPrivate && ["Idle in private pools", formatBytes(layout.privateIdle)],
      ["Padding", formatBytes(layout.padding)],
    ]),
    surface.canvas,
    legend([
      { name: "idle", colour: "other", shape: "hatched" },
      ...(hasPrivate ? [{ name: "private pool", colour: "text", shape: "line" }] : []),
    ]),
    note(
      "Blocks have the colours of their sites. A request must fit into one hole, or it needs a new segment.",
      layout.omitted > 0 &&
        ` The ${formatCount(layout.omitted, "segment")} with the least idle bytes are left out.`,
      layout.unplaced > 0 &&
        ` ${formatBytes(layout.unplaced)} of live blocks lie in no segment that the file records.`,
    ),
  );
}
