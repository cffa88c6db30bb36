import { onKeys } from "./dom.js";
import { clamp } from "./format.js";
import { Surface } from "./surface.js";
import { colourOf } from "./theme.js";

/**
 * A picture of boxes `{x, y, width, height}`, which the pointer and the arrow keys can visit.
 * `layOut(width)` gives `{boxes, height}`; `describe(box, x)` gives the lines of a tooltip.
 * A box with `reach` is hit from that far above and below, before any other.
 */
export function boxMap({ label, layOut, paint, describe, open }) {
  let boxes = [];
  let current = -1;
  const surface = new Surface(
    `${label}. Arrow keys read it.`,
    (width) => {
      const layout = layOut(width);
      boxes = layout.boxes;
      return layout.height;
    },
    (pen) => paint(pen, boxes),
  );

  const visit = (index, x, y) => {
    current = index;
    const box = boxes[index];
    if (open) surface.canvas.style.cursor = box ? "pointer" : "";
    if (!box) return surface.release();
    const pen = surface.overlay();
    pen.strokeStyle = colourOf("text");
    pen.lineWidth = 1.5;
    pen.strokeRect(box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
    surface.tell(x ?? box.x + Math.min(box.width, 200), y ?? box.y + box.height, describe(box, x));
  };
  const hover = ({ offsetX: x, offsetY: y }) => {
    const holds = (box, reach) =>
      x >= box.x - 0.5 &&
      x <= box.x + box.width + 0.5 &&
      y >= box.y - reach &&
      y < box.y + box.height + reach;
    const near = boxes.findIndex((box) => box.reach && holds(box, box.reach));
    visit(near >= 0 ? near : boxes.findLastIndex((box) => holds(box, 0)), x, y);
  };
  const step = (by) => () =>
    visit(clamp(current < 0 && by < boxes.length ? 0 : current + by, 0, boxes.length - 1));
  const openCurrent = () => boxes[current] && open?.(boxes[current]);
  surface.on({
    pointermove: hover,
    pointerdown: hover,
    click: openCurrent,
    keydown: onKeys({
      ArrowLeft: step(-1),
      ArrowUp: step(-1),
      ArrowRight: step(1),
      ArrowDown: step(1),
      PageUp: step(-20),
      PageDown: step(20),
      Home: step(-Infinity),
      End: step(Infinity),
      Enter: openCurrent,
      Escape: () => surface.release(),
    }),
  });
  return surface;
}
