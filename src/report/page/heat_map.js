// Ranks by time: each rank's main pool, and its peak beside it.

import { Plot } from "./axes.js";
import { boxMap } from "./box_map.js";
import { card, el, note } from "./dom.js";
import { clamp, formatBytes, formatTime, highestOf, shortened } from "./format.js";
import { hatching, paintBox, paintText } from "./surface.js";

const mostLanes = 640;
const heatColumns = 256;
const peakWidth = 90;
const remarkWidth = 190;

// Its lightness rises evenly, so it reads the same without colour.
const ramp = [
  [22, 28, 74],
  [38, 84, 140],
  [52, 146, 158],
  [150, 200, 130],
  [252, 236, 110],
];

function rampColour(share) {
  const place = clamp(share, 0, 1) * (ramp.length - 1);
  const i = Math.min(Math.floor(place), ramp.length - 2);
  return ramp[i].map((low, channel) => low + (ramp[i + 1][channel] - low) * (place - i));
}

export function remarksOn(trace) {
  const remarks = [
    trace.pools.some((pool) => pool.ranOut) && "out of memory",
    trace.isOdd && "odd",
    trace.leaks && "leaks",
    trace.status === "partial" && "partial",
    trace.status === "failed" && "unreadable",
  ];
  return remarks.filter(Boolean).join(", ");
}

function heatRows(run) {
  const isOneRank = run.traces.every((trace) => trace.rank === run.traces[0].rank);
  const rows = run.traces
    .filter((trace) => isOneRank || trace.isLatest)
    .map((trace) => {
      const pool = trace.pools[trace.mainPool];
      const name = isOneRank ? trace.file : trace.name;
      return {
        trace,
        name,
        rank: trace.rank,
        peak: pool?.peak ?? 0,
        remarks: remarksOn(trace),
        ranOut: pool?.ranOut,
      };
    });
  for (const rank of run.missingRanks)
    rows.push({ name: `rank ${rank}`, rank, peak: 0, remarks: "no trace" });
  return rows.sort(
    (a, b) => (a.rank ?? Infinity) - (b.rank ?? Infinity) || a.trace?.dump - b.trace?.dump || 0,
  );
}

const urgency = (row) => (row.ranOut ? 3 : 0) + (row.trace?.isOdd ? 2 : 0) + (row.remarks ? 1 : 0);

/** Where there are more rows than pixels, the most urgent of each few stands for them. */
function lanesOf(rows) {
  const size = Math.ceil(rows.length / mostLanes);
  return Array.from({ length: Math.ceil(rows.length / size) }, (_, i) =>
    rows
      .slice(i * size, (i + 1) * size)
      .reduce((a, b) => ((urgency(b) - urgency(a) || b.peak - a.peak) > 0 ? b : a)),
  );
}

class HeatMap {
  #lanes;
  #duration;
  #isOneClock;
  #plot;
  #lowest = Infinity;
  #highest;

  constructor(rows) {
    this.#lanes = lanesOf(rows);
    this.#highest = highestOf(rows, (row) => row.peak);
    const traces = rows.map((row) => row.trace).filter((trace) => trace?.heat?.length);
    this.hasClock = traces.every((trace) => trace.hasClock);
    this.#isOneClock = this.hasClock || traces.every((trace) => !trace.hasClock);
    this.#duration = highestOf(traces, (trace) => trace.last - trace.first) || 1;
    for (const { trace, peak } of rows) {
      this.#lowest = Math.min(
        this.#lowest,
        trace ? (Math.min(1000, ...(trace.heat ?? [])) * peak) / 1000 : Infinity,
      );
    }
  }

  scale() {
    const stops = ramp.map((colour) => `rgb(${colour})`);
    const bar = el("span.ramp");
    bar.style.background = `linear-gradient(90deg, ${stops})`;
    return el(
      "span.note.end",
      {},
      formatBytes(Math.min(this.#lowest, this.#highest)),
      bar,
      formatBytes(this.#highest),
    );
  }

  layOut(width) {
    const height = clamp(Math.floor(400 / this.#lanes.length), 1, 22);
    const left = clamp(7 * highestOf(this.#lanes, (row) => row.name.length), 60, 190) + 12;
    const plotWidth = Math.max(80, width - left - peakWidth - remarkWidth);
    this.#plot = new Plot(
      { left, top: 20, width: plotWidth, height: height * this.#lanes.length },
      0,
      this.#duration,
      1,
    );
    // A few thin rows that matter are made easy to hit.
    const snaps = height < 6 && this.#lanes.filter((row) => row.remarks).length < 20;
    const boxes = this.#lanes.map((row, i) => {
      const reach = snaps && row.remarks ? 3 : 0;
      return {
        row,
        x: left,
        y: this.#plot.top + i * height,
        width: plotWidth + peakWidth,
        height,
        reach,
      };
    });
    return { boxes, height: this.#plot.bottom + 24 };
  }

  /** The most that was live in a column; undefined beyond the end of the trace. */
  #level({ trace, peak }, column) {
    if (!trace?.heat) return undefined;
    if (trace.heat.length === 0) return peak;
    const length = Math.max(trace.last - trace.first, this.#duration / heatColumns);
    const spans =
      (trace.heat.length / heatColumns) * (this.#isOneClock ? this.#duration / length : 1);
    const inside = trace.heat.slice(Math.floor(column * spans), Math.ceil((column + 1) * spans));
    return inside.length > 0 ? (Math.max(...inside) * peak) / 1000 : undefined;
  }

  #paintLevels(pen) {
    const pixels = new ImageData(heatColumns, this.#lanes.length);
    for (const [y, row] of this.#lanes.entries()) {
      for (let x = 0; x < heatColumns; x++) {
        const level = this.#level(row, x);
        if (level === undefined) break;
        const share = (level - this.#lowest) / (this.#highest - this.#lowest || 1);
        pixels.data.set([...rampColour(share), 255], 4 * (y * heatColumns + x));
      }
    }
    const image = new OffscreenCanvas(pixels.width, pixels.height);
    image.getContext("2d").putImageData(pixels, 0, 0);
    const { left, top, width, height } = this.#plot;
    pen.fillStyle = hatching(pen);
    pen.fillRect(left, top, width, height);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(image, left, top, width, height);
  }

  #paintPeak(pen, row, y, height) {
    const colour = row.ranOut ? "alarm" : row.trace?.isOdd ? "site-1" : "other";
    const length = ((peakWidth - 10) * row.peak) / (this.#highest || 1);
    paintBox(pen, colour, this.#plot.right + 10, y, length, height);
  }

  #paintRemarks(pen, boxes) {
    const taken = [];
    const x = this.#plot.right + peakWidth + 4;
    for (const { row, y, height } of boxes
      .filter((box) => box.row.remarks)
      .sort((a, b) => urgency(b.row) - urgency(a.row))) {
      const middle = y + height / 2;
      if (taken.some((other) => Math.abs(other - middle) < 13)) continue;
      taken.push(middle);
      const text = height < 13 ? `${shortened(row.name, 12)}: ${row.remarks}` : row.remarks;
      if (height < 3) this.#paintPeak(pen, row, middle - 1.5, 3);
      paintText(pen, `◂ ${text}`, x, middle, "left", row.ranOut ? "alarm" : "warning");
    }
  }

  paint(pen, boxes, opened) {
    const plot = this.#plot;
    this.#paintLevels(pen);
    if (this.#isOneClock) plot.paintTimeAxis(pen, this.hasClock);
    paintText(pen, "peak", plot.right + 10, 9);
    const stride =
      2 ** Math.max(0, Math.ceil(Math.log2((boxes[0].height < 13 ? 26 : 13) / boxes[0].height)));
    const mark = boxes.find((box) => box.row.trace?.index === opened);
    for (const [i, { row, y, height }] of boxes.entries()) {
      const gap = height > 8 ? 1 : 0;
      paintBox(pen, "card", plot.left, y + height - gap, plot.width, gap);
      this.#paintPeak(pen, row, y + 2 * gap, height - 5 * gap);
      if (i % stride > 0 || Math.abs(y - mark?.y) < 13) continue;
      paintText(pen, shortened(row.name, 27), plot.left - 12, y + height / 2, "right");
    }
    this.#paintRemarks(pen, boxes);
    if (!mark) return;
    paintText(
      pen,
      `${shortened(mark.row.name, 27)} ▸`,
      plot.left - 2,
      mark.y + mark.height / 2,
      "right",
      "accent",
    );
  }

  describe({ row }, x) {
    const { trace } = row;
    const column = Math.floor(((x - this.#plot.left) / this.#plot.width) * heatColumns);
    const level = column >= 0 && column < heatColumns ? this.#level(row, column) : undefined;
    const when = this.#isOneClock ? ` at ${formatTime(this.#plot.timeAt(x), this.hasClock)}` : "";
    return [
      [row.name, trace?.host].filter(Boolean).join(", on "),
      trace?.heat && `${trace.pools[trace.mainPool].name} peaks at ${formatBytes(row.peak)}`,
      level !== undefined && `About ${formatBytes(level)}${when}`,
      row.remarks && el("p.caution", {}, row.remarks),
    ];
  }
}

/** `{card, mark(index)}`, which points at the trace that is open; null for a single trace. */
export function heatMap(run, onOpen) {
  const rows = heatRows(run);
  if (rows.length < 2) return null;
  const map = new HeatMap(rows);
  let opened;
  const surface = boxMap({
    label: "Live bytes of each rank over time. Enter opens a rank",
    layOut: (width) => map.layOut(width),
    paint: (pen, boxes) => map.paint(pen, boxes, opened),
    describe: (box, x) => map.describe(box, x),
    open: ({ row }) => row.trace && onOpen(row.trace),
  });
  const help = note(
    "Click a row to open it. Time counts from each trace's first event; stripes are where it has none.",
    rows.length > mostLanes && " Each row shows the most notable of several ranks.",
  );
  const title = rows[0].rank !== rows.at(-1).rank ? "Ranks over time" : "Traces over time";
  const mark = (index) => {
    opened = index;
    surface.repaint();
  };
  return { card: card(title, map.scale(), surface.canvas, help), mark };
}
