// Memory over time, with hover and zoom. A `scene` has:
//   live          a curve, or nothing
//   areas         with that: `paint(pen, plot)`, `legend`, and `read(point, x, y)` for a tooltip
//   lines         further curves, each with a name, a colour, a shape and perhaps an end
//   peaks, failures, steps, lanes, capacity, hasClock
//   zoomsBytes    whether a part of the height can be shown
//   zoomNote      what to say of the times that are shown

import {
  capacityEntry,
  curvesOf,
  paintArea,
  paintLine,
  paintScene,
  plotOf,
} from "./chart_painter.js";
import { el, fill, legend, note, onKeys } from "./dom.js";
import { clamp, formatBytes, formatTime, highestOf } from "./format.js";
import { laneHeight, namesInLanes } from "./lanes.js";
import { highestPoint, pointAt } from "./sampling.js";
import { paintBox, Surface } from "./surface.js";
import { reading } from "./tooltip.js";

const axisWidth = 84;
/** Further than this, in pixels, a press is a drag. */
const clickReach = 4;

/**
 * What is shown is kept under `key` in `state`. Without a `chooser`, a drag zooms. A chooser has
 * `click(x, y)`, `undoClicks()`, `drag(x, x)`, `keys`, `help`, `paint(pen)`, and `focus()`: the
 * place to zoom about.
 */
export class TimeChart {
  plot;
  #state;
  #key;
  #chooser;
  #scene;
  #whole;
  #strip;
  #cursor = null;
  #press = null;
  #legend = el("div");
  #range = note();
  #reset = el("button", { onclick: () => this.show(null) }, "Reset");
  #main;

  #overview = new Surface(
    "The whole trace. Arrow keys move the part that is shown.",
    (width) => {
      const box = { left: axisWidth, top: 2, width: width - axisWidth - 6, height: 30 };
      this.#strip = plotOf({ ...this.#scene, capacity: 0 }, box, this.#whole);
      return 34;
    },
    (pen) => this.#paintOverview(pen),
  );

  constructor(state, key, chooser = null) {
    this.#state = state;
    this.#key = key;
    this.#chooser = chooser;
    this.#main = new Surface(
      `Memory over time. ${chooser?.help ?? "Arrow keys read it."} Plus and minus zoom, and 0 resets.`,
      (width) => this.#layOut(width),
      (pen) => paintScene(pen, this.plot, this.#scene),
      (pen) => this.plot && chooser?.paint(pen),
    );
    const zoomButton = (text, label, factor) =>
      el("button", { "aria-label": label, onclick: () => this.#zoom(factor) }, text);
    this.buttons = [zoomButton("+", "Zoom in", 0.5), zoomButton("−", "Zoom out", 2), this.#reset];
    this.picture = el("div", {}, this.#main.canvas, this.#overview.canvas);
    this.captions = [this.#legend, this.#range];
    this.#listen();
    state.watch([key, `${key}Bytes`], () => this.#scene && this.#update());
  }

  setScene(scene) {
    this.#scene = scene;
    this.#cursor = null;
    const times = [
      ...curvesOf(scene)
        .filter((curve) => !curve.isAside)
        .flatMap((curve) => [curve.times[0], curve.times.at(-1)]),
      ...scene.failures.map((failure) => failure.time),
    ].sort((a, b) => a - b);
    // With room for the last level, which has no end.
    this.#whole = [times[0], times.at(-1) + Math.max(1, (times.at(-1) - times[0]) / 200)];
    const entries = [...(scene.areas?.legend ?? []), ...scene.lines, capacityEntry(scene)];
    fill(this.#legend, legend(entries.filter(Boolean)));
    this.#update();
  }

  /** The first and the last time. */
  get shown() {
    return this.#within(this.#state.span(this.#key)) ?? this.#whole;
  }

  /** `times` and `bytes` are pairs, or null for all. */
  show(times, bytes = null) {
    const rounded = (ends) => ends && [Math.floor(ends[0]), Math.ceil(ends[1])];
    this.#state.set({
      [this.#key]: rounded(this.#within(times)),
      [`${this.#key}Bytes`]: rounded(bytes),
    });
  }

  /** Moves what is shown, if `time` is not in it. */
  reveal(time) {
    const [from, until] = this.shown;
    if (time < from || time > until) this.#pan(time - (from + until) / 2);
  }

  repaintChoice() {
    this.#main.overlay();
  }

  #within(times) {
    const [first, last] = this.#whole;
    const length = times && Math.max(times[1] - times[0], 4);
    if (!times || length >= last - first) return null;
    const start = clamp(times[0], first, last - length);
    return [start, start + length];
  }

  get #shownBytes() {
    return this.#scene.zoomsBytes ? this.#state.span(`${this.#key}Bytes`) : null;
  }

  #layOut(width) {
    const top = 22 + laneHeight * (this.#scene.lanes?.length ?? 0);
    const box = { left: axisWidth, top, width: width - axisWidth - 6, height: 320 };
    this.plot = plotOf(this.#scene, box, this.shown, this.#shownBytes);
    return this.plot.bottom + 24;
  }

  #update() {
    const isWhole = this.shown === this.#whole;
    this.#reset.disabled = isWhole && !this.#shownBytes;
    this.#overview.canvas.hidden = isWhole;
    const [begin, end] = this.shown.map((time) => formatTime(time, this.#scene.hasClock));
    fill(
      this.#range,
      !isWhole && `Showing ${begin} to ${end}. `,
      this.#scene.zoomNote(...this.shown, isWhole),
    );
    this.#main.repaint();
    this.#overview.repaint();
  }

  #listen() {
    const inPlot = (event) => clamp(event.offsetX, this.plot.left, this.plot.right);
    const zoomBy = (factor) => () => this.#zoom(factor);
    const moveBy = (sign) => (event) => this.#moveCursor(sign * (event.shiftKey ? 40 : 4));
    this.#main.on({
      pointerdown: (event) => {
        if (event.button !== 0) return;
        this.#press = { x: inPlot(event), y: event.offsetY, pans: event.shiftKey };
        event.target.setPointerCapture(event.pointerId);
      },
      pointermove: (event) =>
        (this.#press?.pans ? this.#drag : this.#point).call(this, inPlot(event), event.offsetY),
      pointerup: (event) => this.#letGo(inPlot(event), event.offsetY),
      pointercancel: () => {
        this.#press = null;
      },
      pointerleave: () => {
        this.#cursor = null;
      },
      dblclick: () => {
        this.#chooser?.undoClicks();
        this.show(null);
      },
      // A plain wheel must still scroll the page. A pinch also comes with the control key.
      wheel: (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        const fixed = {
          time: this.plot.timeAt(inPlot(event)),
          bytes: this.plot.bytesAt(event.offsetY),
        };
        this.#zoom(2 ** clamp(event.deltaY / 100, -1, 1), fixed);
      },
      keydown: onKeys({
        ArrowLeft: moveBy(-1),
        ArrowRight: moveBy(1),
        "+": zoomBy(0.5),
        "=": zoomBy(0.5),
        "-": zoomBy(2),
        0: () => this.show(null),
        Escape: () => this.#main.release(),
        ...this.#chooser?.keys,
      }),
    });
    const centre = (event) => {
      if (event.buttons !== 1) return;
      this.#pan(this.#strip.timeAt(event.offsetX) - (this.shown[0] + this.shown[1]) / 2);
    };
    const panBy = (share) => () => this.#pan(share * (this.shown[1] - this.shown[0]));
    this.#overview.on({
      pointerdown: centre,
      pointermove: centre,
      keydown: onKeys({ ArrowLeft: panBy(-0.25), ArrowRight: panBy(0.25) }),
    });
  }

  #letGo(x, y) {
    const press = this.#press;
    this.#press = null;
    if (!press || press.pans) return;
    const ends = [press.x, x].sort((a, b) => a - b);
    if (ends[1] - ends[0] <= clickReach) this.#chooser?.click(x, y);
    else if (this.#chooser) this.#chooser.drag(...ends);
    else this.show(ends.map((end) => this.plot.timeAt(end)));
  }

  #drag(x, y) {
    const plot = this.plot;
    const time = plot.timeAt(this.#press.x) - plot.timeAt(x);
    const bytes = Math.max(plot.bytesAt(this.#press.y) - plot.bytesAt(y), -plot.lowest);
    Object.assign(this.#press, { x, y });
    this.#pan(time, bytes);
  }

  /** By whole numbers, so that rounding does not widen what is shown. */
  #pan(time, bytes = 0) {
    const moved = (ends, by) => ends?.map((end) => end + Math.round(by));
    this.show(moved(this.shown, time), moved(this.#shownBytes, bytes) ?? null);
  }

  #focus() {
    const [from, until] = this.shown;
    const atCursor = this.#cursor !== null && { time: this.plot.timeAt(this.#cursor) };
    const places = [this.#chooser?.focus(), atCursor, { time: this.#scene.peaks[0]?.time }];
    return (
      places.find((place) => place && place.time >= from && place.time <= until) ?? {
        time: (from + until) / 2,
      }
    );
  }

  #zoom(factor, { time, bytes } = this.#focus()) {
    const scaled = (ends, fixed) => ends.map((end) => fixed + (end - fixed) * factor);
    let heights = this.#shownBytes;
    if (this.#scene.zoomsBytes && (bytes !== undefined || (heights && factor > 1))) {
      const [low, high] = scaled([this.plot.lowest, this.plot.highest], bytes ?? heights[0]);
      const isAll = high - low >= highestOf(this.#scene.live.bytes, Number);
      heights = isAll ? null : [Math.max(0, low), high - Math.min(0, low)];
    }
    this.show(scaled(this.shown, time), heights);
  }

  #moveCursor(pixels) {
    const plot = this.plot;
    const wanted =
      this.#cursor === null ? plot.x(this.#scene.peaks[0]?.time ?? 0) : this.#cursor + pixels;
    const x = clamp(wanted, plot.left, plot.right);
    if (this.#cursor !== null && x !== wanted) this.#pan(plot.timeAt(wanted) - plot.timeAt(x));
    this.#point(x, plot.top + 30);
  }

  #point(x, y) {
    const plot = this.plot;
    this.#cursor = x;
    const pen = this.#main.overlay();
    paintBox(pen, "muted", x, plot.top, 1, plot.height);
    this.#scene.areas?.hover?.(pen, x, y);
    if (this.#press) {
      pen.globalAlpha = 0.2;
      paintBox(pen, "text", this.#press.x, plot.top, x - this.#press.x, plot.height);
    }
    this.#main.tell(x, y, this.#readings(x, y));
  }

  /** Wider than a pixel, so that a spike can be hit. */
  #timesNear(x) {
    return [this.plot.timeAt(x - 2), this.plot.timeAt(x + 2)];
  }

  /** That of the tensor which is painted there, or else the highest nearby. */
  pointUnder(x, y) {
    const { live, areas } = this.#scene;
    const found = areas.picture?.find(x, y);
    return found && found.block !== null ? found.point : highestPoint(live, ...this.#timesNear(x));
  }

  #readings(x, y) {
    const { live, areas, lines, lanes = [], failures, steps, hasClock } = this.#scene;
    const [from, until] = this.#timesNear(x);
    const at = live && from <= this.#whole[1] ? this.pointUnder(x, y) : -1;
    const middle = clamp((from + until) / 2, ...this.#whole);
    const time = at >= 0 && live.times[at] >= from ? live.times[at] : middle;
    const step = steps ? pointAt(steps.times, time) : -1;
    const title = [
      formatTime(hasClock ? time : Math.floor(time), hasClock),
      step >= 0 && steps.isWhole && `${steps.noun} ${steps.numbers[step]}`,
      at >= 0 && !(from > live.end) && `${formatBytes(live.bytes[at])} live`,
    ];
    const failed = failures.filter((each) => each.time >= from && each.time <= until).slice(0, 3);
    const inLanes = namesInLanes(lanes, ...(y < this.plot.top ? [from, until] : [time, time]));
    return [
      title.filter(Boolean).join(", "),
      inLanes.length > 0 && note(inLanes.join(" · ")),
      failed.map(({ requested, verdict }) =>
        el(
          "p.caution",
          {},
          `A request${requested === null ? "" : ` for ${formatBytes(requested)}`} failed: ${verdict.replace("_", " ")}`,
        ),
      ),
      lines.map((line) => {
        const bytes = from > line.end ? -1 : line.bytes[highestPoint(line, from, until)];
        return bytes >= 0 && reading(line, formatBytes(bytes));
      }),
      at >= 0 && areas.read?.(at, x, y),
    ];
  }

  #paintOverview(pen) {
    const strip = this.#strip;
    const { live, lines } = this.#scene;
    if (live) paintArea(pen, strip, live, "unknown");
    else for (const line of lines) paintLine(pen, strip, line);
    const left = strip.x(this.shown[0]);
    const width = Math.max(3, strip.x(this.shown[1]) - left);
    pen.globalAlpha = 0.35;
    paintBox(pen, "accent", left, strip.top, width, strip.height);
  }
}
