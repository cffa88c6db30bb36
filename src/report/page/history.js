// A pool's blocks over time, as view/history.hpp describes them. Points and blocks are indices.

import { runningSums } from "./sampling.js";

const hues = 21;
/** Each has the same colour in every report. */
const categoryColours = {
  parameters: "site-0",
  activations: "site-1",
  optimizer: "site-2",
  gradients: "site-3",
  inputs: "site-4",
  temporaries: "site-5",
  communication: "site-6",
  "kv cache": "site-14",
};

function bandColour(by, label, kind, place) {
  if (kind !== "site") return kind === "other" ? "other" : "unknown";
  if (by === "category") return categoryColours[label];
  return place < hues ? `site-${place}` : `minor-${place % 2}`;
}

/** The bands by site, by category or by layer. */
class Stacking {
  #byName;

  constructor(by, stored, kinds, names) {
    this.by = by;
    this.bands = stored.map(({ label, kind, summed }, index) => ({
      index,
      kind,
      name: names.text(label),
      colour: bandColour(by, names.text(label), kind, index),
      summed: runningSums(summed),
    }));
    this.#byName = new Map(this.bands.map((band) => [band.name, band]));
    this.bandOfKind = kinds.map((kind) => this.bandOf(kind.labels[by]));
  }

  bandOf(label) {
    return this.#byName.get(label) ?? this.bands.at(-1);
  }
}

function originOf([site, stack], names) {
  let frames;
  return {
    site: names.text(site),
    isLeftOut: stack === null,
    get frames() {
      frames ??= names.frames(stack);
      return frames;
    },
  };
}

const starts = ["allocated", "older", "total"];

export class History {
  #stored;
  #addressNumbers;

  constructor({ isWhole, omittedBlocks, points, blocks, ...stored }, names) {
    Object.assign(this, { isWhole, omittedBlocks });
    this.times = runningSums(points.times);
    this.events = runningSums(points.events);
    this.levels = runningSums(points.bytes);
    this.phases = runningSums(points.phases);
    this.phaseNames = points.phaseNames;

    this.#stored = blocks;
    this.#addressNumbers = blocks.addresses.map(Number);
    this.begins = Int32Array.from(runningSums(blocks.begins));
    this.ends = this.begins.map((begin, i) => begin + blocks.lengths[i]);
    this.sizes = blocks.bytes;
    this.paddings = blocks.paddings;
    this.kindIds = blocks.kinds;
    this.origins = stored.origins.map((origin) => originOf(origin, names));
    this.kinds = stored.kinds.map(([origin, ...texts]) => {
      const [site, category, layers, layer, tensor, stream] = texts.map((id) => names.text(id));
      const labels = { site, category, layer: layers };
      return { origin: origin > 0 ? this.origins[origin] : null, labels, layer, tensor, stream };
    });
    this.stackings = {};
    for (const [by, bands] of Object.entries(stored.bands))
      this.stackings[by] = new Stacking(by, bands, this.kinds, names);
    this.ranges = stored.ranges.map(
      ([begin, end, address, bytes, home, isPrivate, isExpandable, stream, origin]) => {
        const reserver = this.origins[origin].site;
        return { begin, end, address, bytes, home, isPrivate, isExpandable, stream, reserver };
      },
    );
  }

  /** Null if the trace does not tell. */
  phaseAt(point) {
    const name = this.phaseNames[this.phases[point]];
    return name === "unknown" ? null : name;
  }

  addressOf(block) {
    return this.#addressNumbers[this.#stored.places[block]];
  }

  /** All that is known of one block. A time is null if it lies outside the trace. */
  describe(block) {
    const stored = this.#stored;
    const timeOf = (point, lead) => this.times[Math.min(point, this.times.length - 1)] - lead;
    const start = starts[stored.starts[block]];
    const freer = stored.freers[block] > 0 ? this.origins[stored.freers[block]] : null;
    return {
      ...this.kinds[this.kindIds[block]],
      start,
      freer,
      bytes: this.sizes[block],
      address: stored.places[block] > 0 ? stored.addresses[stored.places[block]] : null,
      beginTime:
        start === "allocated" ? timeOf(this.begins[block], stored.beginLeads[block]) : null,
      endTime: freer && timeOf(this.ends[block], stored.endLeads[block]),
    };
  }

  /** Those for whose first point, and first point without them, `test` holds. */
  blocksWhere(test) {
    const found = [];
    for (let i = 0; i < this.begins.length; i++)
      if (test(this.begins[i], this.ends[i])) found.push(i);
    return found;
  }

  liveAt(point) {
    return this.blocksWhere((begin, end) => begin <= point && point < end);
  }

  /** One for each stack and label. They count their blocks where `live --by` does. */
  rowsOf(blocks, by) {
    const byKind = new Map();
    for (const block of blocks) {
      const id = this.kindIds[block];
      if (!byKind.has(id)) byKind.set(id, { bytes: 0, blocks: 0 });
      const sum = byKind.get(id);
      sum.bytes += this.sizes[block];
      sum.blocks += starts[this.#stored.starts[block]] === "total" ? Number.NaN : 1;
    }
    return Array.from(byKind, ([id, { bytes, blocks: count }]) => {
      const { origin, labels } = this.kinds[id];
      return {
        bytes,
        blocks: Number.isNaN(count) || (by === "site" && !origin) ? null : count,
        label: labels[by],
        site: labels.site,
        kind: origin ? "site" : "unknown_origin",
        blockKind: this.kinds[id],
        frames: origin?.frames ?? [],
        leftOut: origin?.isLeftOut && "a stack that the page leaves out",
      };
    });
  }

  /** The live bytes that are in no block of the page. */
  summedRowsAt(point, by) {
    return this.stackings[by].bands
      .filter((band) => band.summed[point])
      .map(({ name, kind, summed }) => ({
        bytes: summed[point],
        blocks: null,
        label: name,
        site: name,
        kind,
        frames: [],
        leftOut: this.omittedBlocks > 0 && "smaller blocks, which the page sums",
      }));
  }

  /**
   * `columns` has a point for each, or -1, and never goes back. Calls `visit(block, first, end)`
   * with the columns in which each block is live, if there are any.
   */
  forEachShown(columns, visit) {
    const firstColumn = new Int32Array(this.times.length + 1);
    for (let point = 0, column = 0; point < firstColumn.length; point++) {
      while (column < columns.length && columns[column] < point) column++;
      firstColumn[point] = column;
    }
    for (let i = 0; i < this.begins.length; i++) {
      const first = firstColumn[this.begins[i]];
      const end = firstColumn[this.ends[i]];
      if (first < end) visit(i, first, end);
    }
  }

  /** For each band, its bytes in each column. */
  bandLevels({ bands, bandOfKind }, columns) {
    const changes = bands.map(() => new Float64Array(columns.length + 1));
    this.forEachShown(columns, (block, first, end) => {
      const own = changes[bandOfKind[this.kindIds[block]].index];
      own[first] += this.sizes[block];
      own[end] -= this.sizes[block];
    });
    return bands.map(({ index, summed }) => {
      const levels = runningSums(changes[index].subarray(0, -1));
      return summed.length > 0
        ? levels.map((bytes, i) => bytes + (summed[columns[i]] ?? 0))
        : levels;
    });
  }
}
