// Memory over time, with hover and zoom. A `scene` has:
//   live, bands   a curve and its parts from the bottom up; or neither
//   lines         further curves, each with a name, a colour, a shape and perhaps an end
//   peaks, failures, steps, capacity, hasClock
//   zoomNote      what to say of the times that are shown

import {
  curvesOf,
  paintBands,
  paintLine,
  paintScene,
  plotOf,
  showsCapacity,
} from "./chart_painter.js";
import { card, el, fill, legend, note, onKeys } from "./dom.js";
import { clamp, formatBytes, formatTime, highestOf } from "./format.js";
import { highestPoint, pointAt } from "./sampling.js";
import { paintBox, Surface } from "./surface.js";
import { reading } from "./tooltip.js";

const axisWidth = 72;

class TimeChart {
  #scene;
  #whole;
  #shown;
  #plot;
  #strip;
  #cursor = null;
  #dragStart = null;
  #range = note();
  #reset = el("button", { onclick: () => this.#show(...this.#whole) }, "Reset");

  #main = new Surface(
    "Memory over time. Arrow keys read it, plus and minus zoom, and 0 resets.",
    (width) => {
      const box = { left: axisWidth, top: 22, width: width - axisWidth - 6, height: 280 };
      this.#plot = plotOf(this.#scene, box, ...this.#shown);
      return this.#plot.bottom + 24;
    },
    (pen) => paintScene(pen, this.#plot, this.#scene),
  );

  #overview = new Surface(
    "The whole trace. Arrow keys move the part that is shown.",
    (width) => {
      const box = { left: axisWidth, top: 2, width: width - axisWidth - 6, height: 30 };
      this.#strip = plotOf({ ...this.#scene, capacity: 0 }, box, ...this.#whole);
      return 34;
    },
    (pen) => this.#paintOverview(pen),
  );

  constructor(scene) {
    this.#scene = scene;
    const curves = scene.live ? [scene.live] : scene.lines;
    const times = [
      ...curves.flatMap((curve) => [curve.times[0], curve.times.at(-1)]),
      ...scene.failures.map((failure) => failure.time),
    ].sort((a, b) => a - b);
    // With room for the last level, which has no end.
    this.#whole = [times[0], times.at(-1) + Math.max(1, (times.at(-1) - times[0]) / 200)];
    this.#listen();
    this.#show(...this.#whole);
  }

  card() {
    const zoomButton = (text, label, factor) =>
      el("button", { "aria-label": label, onclick: () => this.#zoom(factor) }, text);
    return card(
      "Memory over time",
      [
        el("span.note.end", {}, "Drag to zoom in"),
        zoomButton("+", "Zoom in", 0.5),
        zoomButton("−", "Zoom out", 2),
        this.#reset,
      ],
      el("div", {}, this.#main.canvas, this.#overview.canvas),
      legend(this.#legendEntries()),
      this.#range,
    );
  }

  #legendEntries() {
    const { bands = [], lines, capacity } = this.#scene;
    const entries = [...bands].reverse();
    entries.push(...lines);
    if (capacity > 0) {
      const highest = highestOf(curvesOf(this.#scene), (curve) => highestOf(curve.bytes, Number));
      const name = `capacity, ${formatBytes(capacity)}${showsCapacity(capacity, highest) ? "" : " (off the scale)"}`;
      entries.push({ name, colour: "text", shape: "dashed" });
    }
    return entries;
  }

  #listen() {
    const inPlot = (event) => clamp(event.offsetX, this.#plot.left, this.#plot.right);
    const zoomBy = (factor) => () => this.#zoom(factor);
    const moveBy = (sign) => (event) => this.#moveCursor(sign * (event.shiftKey ? 40 : 4));
    this.#main.on({
      pointerdown: (event) => {
        if (event.button !== 0) return;
        this.#dragStart = inPlot(event);
        event.target.setPointerCapture(event.pointerId);
      },
      pointermove: (event) => this.#point(inPlot(event), event.offsetY),
      pointerup: (event) => {
        const ends = [this.#dragStart ?? inPlot(event), inPlot(event)].sort((a, b) => a - b);
        this.#dragStart = null;
        if (ends[1] - ends[0] > 4) this.#show(...ends.map((x) => this.#plot.timeAt(x)));
      },
      pointercancel: () => {
        this.#dragStart = null;
      },
      pointerleave: () => {
        this.#cursor = null;
      },
      dblclick: () => this.#show(...this.#whole),
      // A plain wheel must still scroll the page. A pinch also comes with the control key.
      wheel: (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.#zoom(2 ** clamp(event.deltaY / 100, -1, 1));
      },
      keydown: onKeys({
        ArrowLeft: moveBy(-1),
        ArrowRight: moveBy(1),
        "+": zoomBy(0.5),
        "=": zoomBy(0.5),
        "-": zoomBy(2),
        0: zoomBy(Number.MAX_SAFE_INTEGER),
        Escape: () => this.#main.release(),
      }),
    });
    const centre = (event) => {
      if (event.buttons !== 1) return;
      this.#pan(this.#strip.timeAt(event.offsetX) - (this.#shown[0] + this.#shown[1]) / 2);
    };
    const panBy = (share) => () => this.#pan(share * (this.#shown[1] - this.#shown[0]));
    this.#overview.on({
      pointerdown: centre,
      pointermove: centre,
      keydown: onKeys({ ArrowLeft: panBy(-0.25), ArrowRight: panBy(0.25) }),
    });
  }

  #show(from, until) {
    const [first, last] = this.#whole;
    const length = Math.min(Math.max(until - from, 4), last - first);
    const start = clamp(from, first, last - length);
    const isWhole = length === last - first;
    this.#shown = isWhole ? this.#whole : [start, start + length];
    this.#reset.disabled = isWhole;
    this.#overview.canvas.hidden = isWhole;
    const [begin, end] = this.#shown.map((time) => formatTime(time, this.#scene.hasClock));
    fill(
      this.#range,
      !isWhole && `Showing ${begin} to ${end}. `,
      this.#scene.zoomNote(...this.#shown, isWhole),
    );
    this.#main.repaint();
    this.#overview.repaint();
  }

  #pan(time) {
    this.#show(this.#shown[0] + time, this.#shown[1] + time);
  }

  /** About the cursor; else about the peak, if that is in sight. */
  #zoom(factor) {
    const [from, until] = this.#shown;
    const peak = this.#scene.peaks.find(({ time }) => time >= from && time <= until);
    const fixed =
      this.#cursor === null ? (peak?.time ?? (from + until) / 2) : this.#plot.timeAt(this.#cursor);
    this.#show(fixed - (fixed - from) * factor, fixed + (until - fixed) * factor);
  }

  #moveCursor(pixels) {
    const plot = this.#plot;
    const wanted =
      this.#cursor === null ? plot.x(this.#scene.peaks[0]?.time ?? 0) : this.#cursor + pixels;
    const x = clamp(wanted, plot.left, plot.right);
    if (this.#cursor !== null && x !== wanted) this.#pan(plot.timeAt(wanted) - plot.timeAt(x));
    this.#point(x, plot.top + 30);
  }

  #point(x, y) {
    const plot = this.#plot;
    this.#cursor = x;
    const pen = this.#main.overlay();
    paintBox(pen, "text", x, plot.top, 1, plot.height);
    if (this.#dragStart !== null) {
      pen.globalAlpha = 0.2;
      paintBox(pen, "text", this.#dragStart, plot.top, x - this.#dragStart, plot.height);
    }
    // Wider than a pixel, so that a spike can be hit.
    this.#main.tell(x, y, this.#readings(plot.timeAt(x - 2), plot.timeAt(x + 2)));
  }

  #readings(from, until) {
    const { live, bands = [], lines, failures, steps, hasClock } = this.#scene;
    const at = live ? highestPoint(live, from, until) : -1;
    const middle = clamp((from + until) / 2, ...this.#whole);
    const time = at >= 0 && live.times[at] >= from ? live.times[at] : middle;
    const step = steps ? pointAt(steps.times, time) : -1;
    const title = [
      formatTime(hasClock ? time : Math.floor(time), hasClock),
      step >= 0 && steps.isWhole && `${steps.noun} ${steps.numbers[step]}`,
      at >= 0 && `${formatBytes(live.bytes[at])} live`,
    ];
    const failed = failures.filter((each) => each.time >= from && each.time <= until).slice(0, 3);
    return [
      title.filter(Boolean).join(", "),
      failed.map(({ requested, verdict }) =>
        el(
          "p.caution",
          {},
          `A request${requested === null ? "" : ` for ${formatBytes(requested)}`} failed: ${verdict.replace("_", " ")}`,
        ),
      ),
      lines.map((line) => {
        const point = from > line.end ? -1 : highestPoint(line, from, until);
        return point >= 0 && reading(line, formatBytes(line.bytes[point]));
      }),
      [...bands]
        .reverse()
        .map((band) => band.bytes[at] > 0 && reading(band, formatBytes(band.bytes[at]))),
    ];
  }

  #paintOverview(pen) {
    const strip = this.#strip;
    const { live, lines } = this.#scene;
    if (live) paintBands(pen, strip, live, [{ bytes: live.bytes, colour: "unknown" }]);
    else for (const line of lines) paintLine(pen, strip, line);
    const left = strip.x(this.#shown[0]);
    const width = Math.max(3, strip.x(this.#shown[1]) - left);
    pen.globalAlpha = 0.35;
    paintBox(pen, "accent", left, strip.top, width, strip.height);
  }
}

export const timeChart = (scene) => new TimeChart(scene).card();
