// Stacks as lists of frames, and as paths for a flame graph.

import { el } from "./dom.js";
import { fileName, formatCount } from "./format.js";

/** The `forward` of one of PyTorch's own layers says what kind of layer it is. */
const isBuiltInLayer = ({ file, name }) =>
  /torch[/\\]nn[/\\]modules[/\\](?!container|module)/.test(file) && /(^|\.)forward$/.test(name);

/** A snapshot's frames without Python source are C++; in other formats they are operators and spans. */
export function isInternal(frame, trace) {
  frame.isOfFramework ??= frame.owner === "framework" && !isBuiltInLayer(frame);
  if (frame.owner !== "native") return frame.isOfFramework;
  return trace.format === "snapshot" || frame.name.startsWith("<built-in");
}

/** Innermost first. Long runs of internal frames are folded, unless there is nothing else. */
export function frameList(frames, trace) {
  const item = (frame) =>
    el(`li.${frame.owner}`, {}, frame.text, frame.source && el("p.source", {}, frame.source));
  const runs = [];
  for (const frame of [...frames].reverse()) {
    const isFolded = isInternal(frame, trace);
    if (runs.at(-1)?.isFolded !== isFolded) runs.push({ isFolded, items: [] });
    runs.at(-1).items.push(item(frame));
  }
  const entries = runs.map(({ isFolded, items }) => {
    if (!isFolded || items.length < 3 || runs.length === 1) return items;
    const summary = el("summary.muted", {}, formatCount(items.length, "internal frame"));
    return el("li", {}, el("details", {}, summary, el("ol.frames", {}, items)));
  });
  return el("ol.frames.code", {}, entries);
}

/** Scopes like `layer_3/dense` differ only in their number, and so share a key. */
function stepOf(frame) {
  const { name, place, owner, source } = frame;
  const pattern = place ? name : name.replace(/([_.[/])\d+(?=$|[/\]])/g, "$1*");
  frame.step ??= {
    key: `${pattern}\n${place}`,
    name,
    pattern,
    detail: fileName(place),
    place,
    source,
    colour: owner,
  };
  return frame.step;
}

/** A profiler trace has a frame for each module, around its `forward`. The two become one. */
function withClassNames(steps) {
  const joined = [];
  for (let i = 0; i < steps.length; i++) {
    const { key, name: own } = steps[i];
    const [, name, count] = own.match(/^nn\.Module: (.*?)(?:_\d+| \(x(\d+)\))?$/) ?? [];
    if (name === undefined) {
      joined.push(steps[i]);
      continue;
    }
    const isCalled = /(^|\.)forward$/.test(steps[i + 1]?.name ?? "");
    const step = isCalled ? steps[++i] : { ...steps[i], colour: "library" };
    const shown = `${name}${isCalled ? ".forward" : ""}${count ? ` ×${count}` : ""}`;
    joined.push({ ...step, key: key + step.key, name: shown, pattern: shown });
  }
  return joined;
}

/** Every layer has a `forward`, so without its class a narrow box should show its file. */
const withFileFirst = (step) =>
  step.name === "forward" && step.detail ? { ...step, name: step.detail, detail: step.name } : step;

/** Outermost first, as flame.js takes it. */
export function pathOf(row, trace, showsInternal) {
  const frames = row.frames.filter((frame) => showsInternal || !isInternal(frame, trace));
  if (frames.length > 0)
    return withClassNames(frames.map((frame) => frame.step ?? stepOf(frame))).map(withFileFirst);
  const detail = row.leftOut && `(${row.leftOut})`;
  const colour = row.kind === "site" && row.frames.length > 0 ? "native" : "unknown";
  return [{ key: row.site + detail, name: row.site, detail, colour }];
}
