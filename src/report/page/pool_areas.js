// What fills a pool's chart, as the `areas` of chart.js: bands, or single blocks.

import { blockLines } from "./block.js";
import { columnsOf, paintBands } from "./chart_painter.js";
import { note } from "./dom.js";
import { formatBytes, formatCount, highestOf, shortLabel, sumOf } from "./format.js";
import { foundKinds } from "./selection.js";
import { TensorPicture } from "./tensor_painter.js";
import { reading } from "./tooltip.js";

const mostInLegend = 21;
const mostInTooltip = 8;

/** Those that hold anything. The steadiest come first, so that those above keep their shape. */
function stackingOrder(history, stacking, moments) {
  const count = Math.min(history.times.length, 2048);
  const spread = Array.from({ length: count }, (_, i) =>
    Math.floor((i * history.times.length) / count),
  );
  const probes = Int32Array.from([...spread, ...moments.map((moment) => moment.point)]).sort();
  const levels = history.bandLevels(stacking, probes);
  const used = new Set(stacking.bandOfKind.slice(1));
  const restlessness = ({ index, kind, colour }) => {
    if (kind === "other" || colour.startsWith("minor")) return Number.MAX_VALUE;
    const own = levels[index];
    const travelled = own.reduce(
      (sum, bytes, i) => sum + Math.abs(bytes - (own[i - 1] ?? bytes)),
      0,
    );
    return travelled / (highestOf(own, Number) || 1);
  };
  return stacking.bands
    .filter((band) => used.has(band) || band.summed.length > 0)
    .map((band) => [restlessness(band), band])
    .sort(([a], [b]) => a - b)
    .map(([, band]) => band);
}

const entryOf = ({ name, colour }) => ({ name: shortLabel(name), colour });

/** From the top down. Of many, only the largest. */
function legendOf(bands) {
  const isListed = (band) => band.index < mostInLegend || band.kind !== "site";
  const unlisted = bands.filter((band) => !isListed(band));
  const more = `${formatCount(unlisted.length)} more, named under the pointer`;
  return [
    ...bands.filter(isListed).map(entryOf).reverse(),
    unlisted.length > 0 && { name: more, colour: unlisted[0].colour },
  ];
}

export function bandAreas({ history, stacking, pool }, live) {
  const bands = stackingOrder(history, stacking, pool.moments);
  let painted;
  return {
    legend: legendOf(bands),
    paint(pen, plot) {
      painted = plot;
      const levels = history.bandLevels(stacking, columnsOf(live, plot));
      paintBands(
        pen,
        plot,
        bands.map(({ colour, index }) => ({ colour, levels: levels[index] })),
      );
    },
    read(point, _x, y) {
      const levels = history.bandLevels(stacking, [point]);
      const bytesOf = (band) => levels[band.index][0];
      let height = painted.bytesAt(y);
      const pointed = bands.find((band) => {
        height -= bytesOf(band);
        return height < 0;
      });
      const held = bands.filter(bytesOf).reverse();
      const largest = [...held].sort((a, b) => bytesOf(b) - bytesOf(a)).slice(0, mostInTooltip);
      const isListed = (band) => band === pointed || largest.includes(band);
      const rest = held.filter((band) => !isListed(band));
      return [
        held
          .filter(isListed)
          .map((band) => reading(entryOf(band), formatBytes(bytesOf(band)), band === pointed)),
        rest.length > 0 && note(`and ${formatBytes(sumOf(rest, bytesOf))} in ${rest.length} more`),
      ];
    },
  };
}

export function tensorAreas(selection, live) {
  const { history, stacking, pool } = selection;
  const found = foundKinds(selection);
  const sums = history.omittedBlocks > 0 && { name: "smaller blocks, summed", colour: "unknown" };
  return {
    picture: null,
    legend: [sums, ...legendOf(stackingOrder(history, stacking, pool.moments))],
    paint(pen, plot) {
      this.picture = new TensorPicture(history, live, plot);
      this.picture.paint(pen, stacking, found);
    },
    hover(pen, x, y) {
      const { block } = this.picture.find(x, y);
      if (block !== null) this.picture.outline(pen, block, 1);
    },
    read(_point, x, y) {
      const { block } = this.picture.find(x, y);
      return block !== null && blockLines(pool, block);
    },
  };
}
