// A snapshot's segments at any point, from its reserved ranges and its blocks.

import { highestOf, sumOf } from "./format.js";

/** More would be far thinner than a pixel. */
const mostPieces = 8192;

/** The parts of an expandable segment join where they touch. */
function segmentsAt(ranges, point) {
  const segments = [];
  for (const range of ranges) {
    if (range.begin > point || range.end <= point) continue;
    const last = segments.at(-1);
    if (last?.home === range.home && last.start + last.bytes === range.address)
      last.bytes += range.bytes;
    else
      segments.push({ ...range, start: range.address, address: `0x${range.address.toString(16)}` });
  }
  return segments;
}

/** Gives each segment its `pieces` and its `idle` bytes. Returns the blocks that have a place. */
function placeBlocks(history, segments, blocks) {
  const placed = [];
  let next = 0;
  for (const segment of segments) {
    const end = segment.start + segment.bytes;
    let free = segment.start;
    segment.pieces = [];
    const addHole = (until) =>
      until > free && segment.pieces.push({ bytes: until - free, used: 0, blocks: 0 });
    for (; next < blocks.length && history.addressOf(blocks[next]) < end; next++) {
      const block = blocks[next];
      const address = history.addressOf(block);
      if (address < free || history.sizes[block] <= 0 || address + history.sizes[block] > end)
        continue;
      const bytes = Math.min(history.sizes[block] + history.paddings[block], end - address);
      addHole(address);
      segment.pieces.push({ bytes, used: bytes, blocks: 1, block });
      placed.push(block);
      free = address + bytes;
    }
    addHole(end);
    segment.idle = segment.bytes - sumOf(segment.pieces, (piece) => piece.used);
  }
  return placed;
}

/** Joins neighbours that are smaller than `grain`, until they reach it. */
function joinSmall(pieces, grain) {
  const joined = [];
  for (const { bytes, used, blocks, block } of pieces) {
    const run = joined.at(-1);
    if (!run || run.bytes >= grain || bytes >= grain) joined.push({ bytes, used, blocks, block });
    else
      Object.assign(run, {
        bytes: run.bytes + bytes,
        used: run.used + used,
        blocks: run.blocks + blocks,
        block: run.block ?? block,
      });
  }
  return joined;
}

/** In the form of the layouts that the page holds for its listed moments. */
export function layoutAt(history, point) {
  const segments = segmentsAt(history.ranges, point);
  const blocks = history.liveAt(point).sort((a, b) => history.addressOf(a) - history.addressOf(b));
  const placed = placeBlocks(history, segments, blocks);
  const requested = sumOf(placed, (block) => history.sizes[block]);
  const reserved = sumOf(segments, (segment) => segment.bytes);
  const usual = segments.filter((segment) => !segment.isPrivate);
  const allIdle = sumOf(segments, (segment) => segment.idle);
  const idle = sumOf(usual, (segment) => segment.idle);
  const largestHole = highestOf(usual, ({ pieces }) =>
    highestOf(pieces, (piece) => piece.bytes - piece.used),
  );
  if (sumOf(segments, (segment) => segment.pieces.length) > mostPieces)
    for (const segment of segments)
      segment.pieces = joinSmall(segment.pieces, reserved / mostPieces);
  return {
    segments,
    omitted: 0,
    reserved,
    padding: reserved - allIdle - requested,
    idle,
    privateIdle: allIdle - idle,
    largestHole,
    unplaced: history.levels[point] - requested,
    lacksBlocks: history.omittedBlocks > 0,
  };
}
