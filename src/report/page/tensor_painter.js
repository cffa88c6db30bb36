// Each block as a band, on top of the older ones. It sinks when one of those is freed.

import { columnsOf } from "./chart_painter.js";
import { runningSums } from "./sampling.js";
import { colourOf } from "./theme.js";

const nothing = -1;
const summed = -2;

/** The sizes of the live blocks, in a Fenwick tree: it finds the block at a height quickly. */
class Pile {
  total = 0;
  #sums;

  constructor(count) {
    this.#sums = new Float64Array(count + 1);
  }

  add(place, bytes) {
    this.total += bytes;
    for (let i = place + 1; i < this.#sums.length; i += i & -i) this.#sums[i] += bytes;
  }

  /** The place of the block at a height below the total. `bottom` is then where it begins. */
  find(height) {
    let place = 0;
    this.bottom = 0;
    for (let step = 2 ** (31 - Math.clz32(this.#sums.length)); step > 0; step >>= 1) {
      if (place + step >= this.#sums.length || this.bottom + this.#sums[place + step] > height)
        continue;
      place += step;
      this.bottom += this.#sums[place];
    }
    return place;
  }
}

/** The block at each pixel, column by column and from the bottom up. */
function blocksByPixel(history, columns, plot, rows) {
  const shown = [];
  const changes = Array.from({ length: columns.length + 1 }, () => []);
  history.forEachShown(columns, (block, first, end) => {
    changes[first].push(shown.length);
    changes[end].push(~shown.length);
    shown.push(block);
  });
  const pile = new Pile(shown.length);
  const pixels = new Int32Array(columns.length * rows).fill(nothing);
  const bytesPerRow = (plot.highest - plot.lowest) / rows;
  const rowsBelow = (bytes) => Math.min(rows, Math.ceil((bytes - plot.lowest) / bytesPerRow - 0.5));
  for (const [column, point] of columns.entries()) {
    for (const change of changes[column]) {
      const place = change < 0 ? ~change : change;
      pile.add(place, (change < 0 ? -1 : 1) * history.sizes[shown[place]]);
    }
    const own = pixels.subarray(column * rows, (column + 1) * rows);
    if (point >= 0) own.fill(summed, 0, Math.max(0, rowsBelow(history.levels[point])));
    for (let row = 0; row < rows; ) {
      const height = plot.lowest + (row + 0.5) * bytesPerRow;
      if (height >= pile.total) break;
      const block = shown[pile.find(height)];
      const end = Math.max(row + 1, rowsBelow(pile.bottom + history.sizes[block]));
      while (row < end) own[row++] = block;
    }
  }
  return pixels;
}

/** As a pixel of an image, from dark to light. The darkest is for edges. */
function shadesOf(colour, opacity) {
  const channels = [1, 3, 5].map((at) => Number.parseInt(colourOf(colour).slice(at, at + 2), 16));
  return [0.6, 0.84, 0.92, 1].map(
    (light) =>
      new Uint32Array(
        Uint8Array.of(...channels.map((channel) => channel * light), 255 * opacity).buffer,
      )[0],
  );
}

/** Where a block begins in each column; NaN where it is not live. */
export function bottomsOf(history, block, columns) {
  const changes = new Float64Array(columns.length + 1);
  history.forEachShown(columns, (other, first, end) => {
    if (other >= block) return;
    changes[first] += history.sizes[other];
    changes[end] -= history.sizes[other];
  });
  const isLive = (point) => history.begins[block] <= point && point < history.ends[block];
  return runningSums(changes).map((bytes, i) => (isLive(columns[i]) ? bytes : Number.NaN));
}

export class TensorPicture {
  #history;
  #plot;
  #columns;
  #rows;
  #pixels;
  #outlines = new Map();

  constructor(history, live, plot) {
    this.#history = history;
    this.#plot = plot;
    this.#columns = columnsOf(live, plot);
    this.#rows = Math.round(plot.height * devicePixelRatio);
    this.#pixels = blocksByPixel(history, this.#columns, plot, this.#rows);
  }

  /** Kinds that are not `found` are faint. */
  paint(pen, { bands, bandOfKind }, found) {
    const [strong, faint] = [1, 0.15].map((opacity) =>
      bands.map((band) => shadesOf(band.colour, opacity)),
    );
    const ofKind = bandOfKind.map((band, i) => (found[i] ? strong : faint)[band.index]);
    const ofSummed = shadesOf("unknown", 1)[3];
    const [width, rows, pixels] = [this.#columns.length, this.#rows, this.#pixels];
    const { kindIds } = this.#history;
    const image = new ImageData(width, rows);
    const colours = new Uint32Array(image.data.buffer);
    for (let column = 0, at = 0; column < width; column++) {
      for (let row = 0, run = 0; row < rows; row++, at++) {
        const block = pixels[at];
        if (block === nothing) continue;
        const isLast = row + 1 < rows && pixels[at + 1] !== block;
        const shade = isLast && run >= 4 ? 0 : 1 + (block % 3);
        colours[(rows - 1 - row) * width + column] =
          block === summed ? ofSummed : ofKind[kindIds[block]][shade];
        run = isLast ? 0 : run + 1;
      }
    }
    const canvas = new OffscreenCanvas(width, rows);
    canvas.getContext("2d").putImageData(image, 0, 0);
    const { left, top, width: across, height } = this.#plot;
    pen.drawImage(canvas, left, top, across, height);
  }

  /** The block under the pointer, or null; and the point that is drawn there. */
  find(x, y) {
    const plot = this.#plot;
    const count = this.#columns.length;
    const column = Math.min(count - 1, Math.floor(((x - plot.left) / plot.width) * count));
    const row = Math.floor(((plot.bottom - y) / plot.height) * this.#rows);
    const block = row >= 0 && row < this.#rows ? this.#pixels[column * this.#rows + row] : nothing;
    return { block: block >= 0 ? block : null, point: this.#columns[column] };
  }

  outline(pen, block, width) {
    if (this.#outlines.size > 8) this.#outlines.clear();
    if (!this.#outlines.has(block)) this.#outlines.set(block, this.#pathAround(block));
    pen.save();
    this.#plot.clip(pen);
    for (const [colour, extra] of [
      ["card", 2],
      ["text", 0],
    ]) {
      pen.strokeStyle = colourOf(colour);
      pen.lineWidth = width + extra;
      pen.lineJoin = "round";
      pen.stroke(this.#outlines.get(block));
    }
    pen.restore();
  }

  #pathAround(block) {
    const plot = this.#plot;
    const x = (column) => plot.left + (column * plot.width) / this.#columns.length;
    const corners = [...bottomsOf(this.#history, block, this.#columns).entries()]
      .filter(([, bytes]) => !Number.isNaN(bytes))
      .flatMap(([column, bytes]) => [
        [x(column), bytes],
        [x(column + 1), bytes],
      ]);
    const path = new Path2D();
    for (const [across, bytes] of corners) path.lineTo(across, plot.y(bytes));
    for (const [across, bytes] of corners.reverse())
      path.lineTo(across, plot.y(bytes + this.#history.sizes[block]));
    path.closePath();
    return path;
  }
}
