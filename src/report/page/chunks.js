// A static plan: each chunk at its address, for as long as it lives.

import { Plot } from "./axes.js";
import { boxMap } from "./box_map.js";
import { card, note } from "./dom.js";
import { formatBytes, formatCount, formatTime, highestOf } from "./format.js";
import { paintBox, paintText } from "./surface.js";
import { colourOf } from "./theme.js";

function paintChunks(pen, boxes, pool) {
  pen.strokeStyle = colourOf("card");
  for (const { chunk, x, y, width, height } of boxes) {
    paintBox(pen, pool.colourOfSite(chunk.site), x, y, width, height);
    if (width > 3 && height > 3) pen.strokeRect(x, y, width, height);
  }
}

export function chunksCard(pool) {
  const chunks = [...pool.chunks].sort((a, b) => a.begin - b.begin || a.offset - b.offset);
  const [from, until] = [pool.history.times[0], pool.history.times.at(-1) + 1];
  const time = (value) => formatTime(value, pool.trace.hasClock);
  let plot;
  const surface = boxMap({
    label: "Chunks by address and operator",
    layOut: (width) => {
      const highest = highestOf(chunks, (chunk) => chunk.offset + chunk.bytes);
      plot = new Plot({ left: 72, top: 22, width: width - 78, height: 360 }, from, until, highest);
      const boxes = chunks.map((chunk) => {
        const [x, y] = [plot.x(Math.max(chunk.begin, from)), plot.y(chunk.offset + chunk.bytes)];
        const right = plot.x(Math.min(chunk.end ?? until, until));
        return {
          chunk,
          x,
          y,
          width: Math.max(1, right - x),
          height: Math.max(1, plot.y(chunk.offset) - y),
        };
      });
      return { boxes, height: plot.bottom + 24 };
    },
    paint: (pen, boxes) => {
      plot.paintByteAxis(pen);
      plot.paintTimeAxis(pen, pool.trace.hasClock);
      paintChunks(pen, boxes, pool);
      const peak = plot.x(pool.moments[0].time + 0.5);
      paintBox(pen, "text", peak, plot.top - 4, 1, plot.height + 4);
      paintText(pen, "peak", peak, plot.top - 12, "center", "text");
    },
    describe: ({ chunk }) => [
      `${formatBytes(chunk.bytes)} at offset ${formatCount(chunk.offset)}`,
      chunk.site,
      chunk.about,
      note(`From ${time(chunk.begin)} until ${chunk.end === null ? "the end" : time(chunk.end)}`),
    ],
  });
  return card(
    "Chunks by address and operator",
    null,
    surface.canvas,
    note(
      "Addresses go up, and the plan runs to the right. Chunks have the colours of their sites.",
      pool.omittedChunks > 0 &&
        ` The ${formatCount(pool.omittedChunks, "smallest chunk")} are left out.`,
    ),
  );
}
