import { el } from "./dom.js";
import { colourOf } from "./theme.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/**
 * A canvas that keeps itself sharp, and is painted in CSS pixels. Its picture is kept, so that what
 * follows the pointer can be painted over it cheaply.
 */
export class Surface {
  width = 0;
  #picture = document.createElement("canvas");
  #layOut;
  #paint;
  #paintChoice;

  /** `layOut(width)` gives the height. `paintChoice` adds what changes more often than the picture. */
  constructor(label, layOut, paint, paintChoice) {
    this.#paintChoice = paintChoice;
    this.#layOut = layOut;
    this.#paint = paint;
    this.canvas = el("canvas", {
      role: "application",
      "aria-label": label,
      tabindex: 0,
      ontheme: () => this.repaint(),
      onpointerleave: () => this.release(),
      onblur: () => this.release(),
    });
    // Resizing from within the observer would make it report a loop.
    new ResizeObserver(() =>
      requestAnimationFrame(() => this.canvas.clientWidth !== this.width && this.repaint()),
    ).observe(this.canvas);
  }

  /** They only hear of what happens once the canvas is laid out. */
  on(listeners) {
    for (const [type, listener] of Object.entries(listeners)) {
      this.canvas.addEventListener(type, (event) => this.width > 0 && listener(event));
    }
  }

  repaint() {
    this.width = this.canvas.clientWidth;
    if (this.width === 0) return;
    const height = this.#layOut(this.width);
    this.canvas.style.height = `${height}px`;
    for (const each of [this.canvas, this.#picture]) {
      each.width = Math.round(this.width * devicePixelRatio);
      each.height = Math.round(height * devicePixelRatio);
    }
    this.#paint(this.#penFor(this.#picture));
    this.overlay();
  }

  /** Restores the picture, and gives a pen to paint over it. */
  overlay() {
    const pen = this.canvas.getContext("2d");
    pen.reset();
    pen.drawImage(this.#picture, 0, 0);
    this.#penFor(this.canvas);
    this.#paintChoice?.(pen);
    return pen;
  }

  tell(x, y, lines) {
    const { left, top } = this.canvas.getBoundingClientRect();
    showTooltip(left + x, top + y, lines);
  }

  release() {
    hideTooltip();
    this.overlay();
  }

  #penFor(canvas) {
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(document.body).fontFamily}`;
    pen.textBaseline = "middle";
    return pen;
  }
}

export function paintText(pen, text, x, y, align = "left", colour = "muted") {
  pen.fillStyle = colourOf(colour);
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

export function paintBox(pen, colour, x, y, width, height) {
  pen.fillStyle = colourOf(colour);
  pen.fillRect(x, y, width, height);
}

/** Stripes, for what is empty or missing. */
export function hatching(pen) {
  const tile = new OffscreenCanvas(5, 5);
  const tilePen = tile.getContext("2d");
  tilePen.fillStyle = colourOf("other");
  for (let i = 0; i < 5; i++) tilePen.fillRect(i, 4 - i, 1, 1);
  return pen.createPattern(tile, "repeat");
}
