// Rows of named spans above a chart. A lane is `{title, spans}`, and a span `{from, until, name,
// colour}`. The spans of a lane are in order, and do not overlap.

import { paintBox, paintText } from "./surface.js";

export const laneHeight = 18;

/** Nested spans go into the lanes below, as far as there are any. */
export function nestedLanes(title, spans, mostLanes) {
  const lanes = [];
  for (const span of [...spans].sort((a, b) => a.from - b.from || b.until - a.until)) {
    const free = lanes.find((lane) => lane.spans.at(-1).until <= span.from);
    if (free) free.spans.push(span);
    else if (lanes.length < mostLanes)
      lanes.push({ title: lanes.length === 0 ? title : "", spans: [span] });
  }
  return lanes;
}

function paintName(pen, name, left, width, y) {
  if (width < 30) return;
  pen.save();
  pen.beginPath();
  pen.rect(left, y, width - 3, laneHeight);
  pen.clip();
  paintText(pen, name, left + 4, y + laneHeight / 2, "left", "text");
  pen.restore();
}

export function paintLanes(pen, plot, lanes) {
  for (const [row, { title, spans }] of lanes.entries()) {
    const y = row * laneHeight;
    paintText(pen, title, plot.left - 8, y + laneHeight / 2, "right");
    let paintedUntil = 0;
    for (const { from, until, name, colour } of spans) {
      if (until < plot.from || from > plot.until) continue;
      const left = Math.max(plot.x(from), plot.left);
      const width = Math.min(plot.x(until), plot.right) - left;
      if (left + width < paintedUntil) continue;
      paintBox(pen, colour, left, y + 1, Math.max(1, width - 1), laneHeight - 2);
      paintName(pen, name, left, width, y);
      paintedUntil = left + Math.max(1, width);
    }
  }
}

export const namesInLanes = (lanes, from, until) =>
  lanes.flatMap(
    ({ spans }) => spans.find((span) => span.until >= from && span.from <= until)?.name ?? [],
  );
