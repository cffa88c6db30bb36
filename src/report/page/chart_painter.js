// Paints the `scene` that chart.js describes.

import { Plot } from "./axes.js";
import { formatBytes, highestOf } from "./format.js";
import { highestPoint, maxBoxes, pointAt } from "./sampling.js";
import { paintBox, paintText } from "./surface.js";
import { colourOf } from "./theme.js";

/** A capacity far above the curves would flatten them. */
export const showsCapacity = (capacity, highest) => capacity > 0 && capacity <= 3 * highest;

export const curvesOf = (scene) => [scene.live, ...scene.lines].filter(Boolean);

export function plotOf(scene, box, from, until) {
  const highest = highestOf(
    curvesOf(scene),
    (curve) => curve.bytes[highestPoint(curve, from, until)] ?? 0,
  );
  const top = showsCapacity(scene.capacity, highest) ? Math.max(scene.capacity, highest) : highest;
  return new Plot(box, from, until, 1.08 * top);
}

function boxesOf(curve, plot) {
  return maxBoxes(curve, plot.from, plot.until, Math.round(plot.width * devicePixelRatio));
}

/** Adds to the path a staircase through `bytesOf` each box's point, and gives where it starts and ends. */
function traceBoxes(pen, plot, boxes, bytesOf) {
  const width = plot.width / boxes.length;
  const ends = [];
  for (let i = 0, next = 0; i < boxes.length; i = next) {
    while (boxes[next] === boxes[i]) next++;
    if (boxes[i] < 0) continue;
    const y = plot.y(bytesOf(boxes[i]));
    ends[0] ??= plot.left + i * width;
    ends[1] = plot.left + next * width;
    pen.lineTo(plot.left + i * width, y);
    pen.lineTo(ends[1], y);
  }
  return ends;
}

/** `bands` are from the bottom up. Each is painted over those above it, which leaves no seams. */
export function paintBands(pen, plot, live, bands) {
  const boxes = boxesOf(live, plot);
  for (let count = bands.length; count > 0; count--) {
    const below = bands.slice(0, count);
    pen.beginPath();
    const [left, right] = traceBoxes(pen, plot, boxes, (at) =>
      below.reduce((sum, band) => sum + band.bytes[at], 0),
    );
    pen.lineTo(right, plot.bottom);
    pen.lineTo(left, plot.bottom);
    pen.fillStyle = colourOf(below.at(-1).colour);
    pen.fill();
  }
}

export function paintLine(pen, plot, line) {
  pen.beginPath();
  traceBoxes(pen, plot, boxesOf(line, plot), (at) => line.bytes[at]);
  stroke(pen, line.colour, line.shape === "dashed");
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
  if (time < plot.from || time > plot.until) return;
  const [x, y] = [plot.x(time), plot.y(bytes)];
  paintLabel(pen, plot, `${name} ${formatBytes(bytes)}`, x, y - 10, "text");
  pen.fill(new Path2D(`M${x} ${y - 1} l-5 -9 h10 z`));
}

export function paintScene(pen, plot, scene) {
  plot.paintByteAxis(pen);
  plot.paintTimeAxis(pen, scene.hasClock);
  if (scene.steps) paintSteps(pen, plot, scene.steps);
  if (scene.live) paintBands(pen, plot, scene.live, scene.bands);
  for (const line of scene.lines) paintLine(pen, plot, line);
  if (scene.capacity > 0 && scene.capacity <= plot.highest) {
    const line = { times: [plot.from], bytes: [scene.capacity], colour: "text", shape: "dashed" };
    paintLine(pen, plot, line);
  }
  paintFailures(pen, plot, scene.failures);
  for (const peak of scene.peaks) paintPeak(pen, plot, peak);
}
