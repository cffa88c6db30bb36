// Paints the `scene` that chart.js describes.

import { Plot } from "./axes.js";
import { formatBytes, highestOf } from "./format.js";
import { paintLanes } from "./lanes.js";
import { highestPoint, maxBoxes, pointAt } from "./sampling.js";
import { paintBox, paintText } from "./surface.js";
import { colourOf } from "./theme.js";

/** A capacity far above the curves would flatten them. */
const showsCapacity = (capacity, highest) => capacity > 0 && capacity <= 3 * highest;

export const curvesOf = (scene) => [scene.live, ...scene.lines].filter(Boolean);

/** For the legend; false if there is none. */
export function capacityEntry(scene) {
  const { capacity, capacityName = "capacity" } = scene;
  const highest = highestOf(curvesOf(scene), (curve) => highestOf(curve.bytes, Number));
  const name = `${capacityName}, ${formatBytes(capacity)}${showsCapacity(capacity, highest) ? "" : " (off the scale)"}`;
  return capacity > 0 && { name, colour: "text", shape: "dashed" };
}

/** Without `bytes`, it is as high as the curves. */
export function plotOf(scene, box, [from, until], bytes) {
  if (bytes) return new Plot(box, from, until, bytes[1], bytes[0]);
  const highest = highestOf(
    curvesOf(scene),
    (curve) => curve.bytes[highestPoint(curve, from, until)] ?? 0,
  );
  const top = showsCapacity(scene.capacity, highest) ? Math.max(scene.capacity, highest) : highest;
  return new Plot(box, from, until, 1.08 * top);
}

/** The point that each column of pixels shows, or -1. */
export function columnsOf(curve, plot) {
  return maxBoxes(curve, plot.from, plot.until, Math.round(plot.width * devicePixelRatio));
}

const levelsOf = (curve, plot) =>
  Float64Array.from(columnsOf(curve, plot), (at) => curve.bytes[at] ?? -1);

/** Adds to the path a staircase through a level for each column. A negative one is a gap. */
function traceLevels(pen, plot, levels) {
  const width = plot.width / levels.length;
  for (let i = 0, next = 0; i < levels.length; i = next) {
    while (levels[next] === levels[i]) next++;
    if (levels[i] < 0) continue;
    const y = plot.y(levels[i]);
    pen[levels[i - 1] < 0 ? "moveTo" : "lineTo"](plot.left + i * width, y);
    pen.lineTo(plot.left + next * width, y);
  }
}

/**
 * `bands` have a colour and a level for each column, and are from the bottom up. Each is painted
 * over those above it, which leaves no seams.
 */
export function paintBands(pen, plot, bands) {
  const tops = [];
  for (const { levels } of bands) {
    const below = tops.at(-1);
    tops.push(levels.map((bytes, i) => Math.max(bytes, 0) + (below?.[i] ?? 0)));
  }
  for (const [i, { colour }] of [...bands.entries()].reverse()) {
    pen.beginPath();
    pen.moveTo(plot.left, plot.bottom);
    traceLevels(pen, plot, tops[i]);
    pen.lineTo(plot.right, plot.bottom);
    pen.fillStyle = colourOf(colour);
    pen.fill();
  }
}

export function paintArea(pen, plot, curve, colour) {
  paintBands(pen, plot, [{ colour, levels: levelsOf(curve, plot) }]);
}

export function paintLine(pen, plot, line) {
  pen.save();
  plot.clip(pen);
  pen.beginPath();
  traceLevels(pen, plot, levelsOf(line, plot));
  stroke(pen, line.colour, line.shape === "dashed");
  pen.restore();
}

function stroke(pen, colour, isDashed) {
  pen.setLineDash(isDashed ? [5, 4] : []);
  pen.lineWidth = 1.5;
  pen.strokeStyle = colourOf(colour);
  pen.stroke();
}

/** Text that stays legible over bands and lines. It stands to the right of `x`, if it fits. */
function paintLabel(pen, plot, text, x, y, colour) {
  const width = pen.measureText(text).width + 8;
  const left = x + 7 + width < plot.right ? x + 7 : x - 7 - width;
  paintBox(pen, "card", left, y - 8, width, 16);
  paintText(pen, text, left + 4, y, "left", colour);
}

/** The first label says what the numbers are. Steps that are too close to label get only a line. */
function paintSteps(pen, plot, { times, numbers, noun }) {
  let [lineFree, labelFree] = [-Infinity, -Infinity];
  const first = Math.max(0, pointAt(times, plot.from));
  const areCrowded = pointAt(times, plot.until) - first > plot.width / 12;
  for (let i = first; times[i] <= plot.until; i++) {
    const x = Math.round(Math.max(plot.x(times[i]), plot.left));
    const text = labelFree < 0 ? `${noun} ${numbers[i]}` : String(numbers[i]);
    const end = x + pen.measureText(text).width + 4;
    const isLabelled =
      x >= labelFree &&
      end < plot.right &&
      (times[i] >= plot.from || !(plot.x(times[i + 1]) < end));
    if (isLabelled) {
      paintText(pen, text, x + 4, plot.top - 11);
      labelFree = end + (areCrowded ? 50 : 10);
    }
    if (times[i] < plot.from || (!isLabelled && (areCrowded || x < lineFree))) continue;
    const above = isLabelled ? 18 : 0;
    paintBox(pen, "rule", x, plot.top - above, 1, plot.height + above);
    lineFree = x + 4;
  }
}

function paintFailures(pen, plot, failures) {
  let free = -Infinity;
  for (const { time } of failures.filter(
    (each) => each.time >= plot.from && each.time <= plot.until,
  )) {
    const x = plot.x(time);
    pen.beginPath();
    pen.moveTo(x, plot.top);
    pen.lineTo(x, plot.bottom);
    stroke(pen, "alarm", true);
    if (x < free) continue;
    paintLabel(pen, plot, "out of memory", x, plot.bottom - 14, "alarm");
    free = x + 220;
  }
}

function paintPeak(pen, plot, { time, bytes, name }) {
  if (time < plot.from || time > plot.until || bytes < plot.lowest || bytes > plot.highest) return;
  const [x, y] = [plot.x(time), plot.y(bytes)];
  paintLabel(pen, plot, `${name} ${formatBytes(bytes)}`, x, y - 10, "text");
  pen.fill(new Path2D(`M${x} ${y - 1} l-5 -9 h10 z`));
}

export function paintScene(pen, plot, scene) {
  plot.paintByteAxis(pen);
  plot.paintTimeAxis(pen, scene.hasClock);
  if (scene.steps) paintSteps(pen, plot, scene.steps);
  paintLanes(pen, plot, scene.lanes ?? []);
  scene.areas?.paint(pen, plot);
  for (const line of scene.lines) paintLine(pen, plot, line);
  if (scene.capacity > 0 && scene.capacity <= plot.highest) {
    const line = { times: [plot.from], bytes: [scene.capacity], colour: "text", shape: "dashed" };
    paintLine(pen, plot, line);
  }
  paintFailures(pen, plot, scene.failures);
  for (const peak of scene.peaks) paintPeak(pen, plot, peak);
}
