// Decodes what data/page.hpp describes.

import { formatCount, sumOf } from "./format.js";
import { History } from "./history.js";
import { Names } from "./names.js";
import { runningSums } from "./sampling.js";

async function decode(id) {
  const binary = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(text).json();
}

export async function loadIndex() {
  if (!document.getElementById("index")?.nextSibling)
    throw new Error("the file is incomplete; copy it again");
  const index = await decode("index");
  const names = new Names(index.names);
  for (const [side, run] of index.runs.entries()) {
    for (const [i, trace] of run.traces.entries()) {
      trace.index = i;
      trace.file = trace.path.slice(run.folder.length);
      trace.name = trace.rank === null ? trace.file : `rank ${trace.rank}`;
      if (trace.process) trace.name += ` (${trace.process})`;
      trace.loadPool = async (pool) =>
        !trace.isLeftOut &&
        poolOf(trace, trace.pools[pool], (await decode(`pools-${side}-${i}`))[pool], names);
    }
  }
  for (const pair of index.diff?.pairs ?? []) {
    pair.sites = pair.sites.map(([site, oldSite, before, after]) => ({
      site: names.text(site),
      oldSite: names.text(oldSite),
      before,
      after,
    }));
  }
  return index;
}

function rowsOf(stored, names) {
  return stored.map(([site, kind, bytes, blocks, stack, summed]) => ({
    site: names.text(site),
    label: names.text(site),
    kind,
    bytes,
    blocks,
    leftOut: summed > 0 && `${formatCount(summed, "smaller stack")} that the page leaves out`,
    frames: names.frames(stack),
  }));
}

function segmentOf(stored, names) {
  const pieces = stored.pieces.map(([used, idle, blocks, site]) => ({
    bytes: used + idle,
    used,
    blocks,
    site: names.text(site),
  }));
  const bytes = sumOf(pieces, (piece) => piece.bytes);
  return { ...stored, pieces, bytes, idle: bytes - sumOf(pieces, (piece) => piece.used) };
}

function momentOf({ kind, time, point, rows, layout, request }, names) {
  const segments = layout?.segments.map((segment) => segmentOf(segment, names));
  return {
    kind,
    time,
    point,
    rows: rowsOf(rows, names),
    layout: layout && { ...layout, segments },
    request: request && {
      site: names.text(request[0]),
      frames: names.frames(request[1]),
      bytes: request[2],
    },
  };
}

function poolOf(trace, listed, stored, names) {
  const history = new History(stored.history, names);
  return {
    ...listed,
    ...stored,
    trace,
    history,
    annotations: stored.annotations.map(([name, begin, end]) => ({
      name: names.text(name),
      begin,
      end,
    })),
    reserved: {
      times: runningSums(stored.reservedTimes),
      bytes: runningSums(stored.reservedBytes),
    },
    steps: {
      times: runningSums(stored.stepTimes),
      numbers: runningSums(stored.stepNumbers),
      noun: stored.stepsAreMarked ? "step" : "repetition",
    },
    failures: stored.failures.map(([time, requested, verdict]) => ({ time, requested, verdict })),
    moments: stored.moments.map((moment) => momentOf(moment, names)),
    chunks: stored.chunks.map(([offset, bytes, begin, end, site, about]) => ({
      offset,
      bytes,
      begin,
      end,
      site: names.text(site),
      about: names.text(about),
    })),
    plans: stored.plans.map((plan) => ({ ...plan, rows: rowsOf(plan.rows, names) })),
    colourOfSite: (site) => history.stackings.site.bandOf(site).colour,
  };
}
