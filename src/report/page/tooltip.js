import { el, fill, swatch } from "./dom.js";
import { clamp } from "./format.js";

// A screen reader speaks it too, which is how it reads a chart.
export const tooltip = el("div.tooltip", { role: "status", hidden: "" });

/** Each line is text or an element. `x` and `y` are in the window. */
export function showTooltip(x, y, lines) {
  const paragraph = (line) => (typeof line === "string" ? el("p", {}, line) : line);
  fill(tooltip, lines.flat(2).filter(Boolean).map(paragraph));
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const { width, height } = tooltip.getBoundingClientRect();
  const left = x + width + 28 < innerWidth ? x + 16 : x - width - 16;
  tooltip.style.left = `${Math.max(4, left)}px`;
  tooltip.style.top = `${clamp(y + 14, 4, innerHeight - height - 4)}px`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}

export const reading = ({ colour, shape, name }, value, isPointedAt) =>
  el(
    isPointedAt ? "p.reading.pointed" : "p.reading",
    {},
    el("span", {}, swatch(colour, shape)),
    el("b", {}, value),
    el("span", {}, name),
  );
