import { byteUnits, formatCount } from "./format.js";
import { paintBox, paintText } from "./surface.js";

/** The least of 1, 2, 5, 10, 20 and so on that is not below `rough`. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

function tickText(value, step) {
  const digits = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
  return value.toLocaleString("en-US", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

/** Where times and bytes lie in a rectangle of a canvas. */
export class Plot {
  constructor(box, from, until, highest, lowest = 0) {
    Object.assign(this, box, { from, until, lowest, highest: Math.max(highest, lowest + 1) });
    this.right = this.left + this.width;
    this.bottom = this.top + this.height;
  }

  x(time) {
    return this.left + ((time - this.from) / (this.until - this.from)) * this.width;
  }

  y(bytes) {
    return this.bottom - ((bytes - this.lowest) / (this.highest - this.lowest)) * this.height;
  }

  bytesAt(y) {
    return this.lowest + ((this.bottom - y) / this.height) * (this.highest - this.lowest);
  }

  clip(pen) {
    pen.beginPath();
    pen.rect(this.left - 1, this.top, this.width + 2, this.height);
    pen.clip();
  }

  timeAt(x) {
    return this.from + ((x - this.left) / this.width) * (this.until - this.from);
  }

  paintByteAxis(pen) {
    const power = Math.min(Math.floor(Math.log2(this.highest) / 10), byteUnits.length - 1);
    const unit = 1024 ** power;
    const step = Math.max(
      1,
      unit * roundStep((this.highest - this.lowest) / unit / (this.height / 42)),
    );
    const first = Math.ceil(this.lowest / step);
    for (let i = 0; i < this.height && (first + i) * step <= this.highest; i++) {
      const bytes = (first + i) * step;
      const y = Math.round(this.y(bytes));
      paintBox(pen, "rule", this.left, y, this.width, 1);
      const text = bytes === 0 ? "0" : `${tickText(bytes / unit, step / unit)} ${byteUnits[power]}`;
      paintText(pen, text, this.left - 8, y, "right");
    }
  }

  paintTimeAxis(pen, hasClock) {
    const step = Math.max(1, roundStep(((this.until - this.from) * 105) / this.width));
    const [unit, name] = [
      [1e9, "s"],
      [1e6, "ms"],
      [1e3, "µs"],
    ].find(([size]) => this.until >= 2 * size) ?? [1, "ns"];
    const first = Math.ceil(this.from / step);
    for (let i = 0; i < this.width && (first + i) * step <= this.until; i++) {
      const time = (first + i) * step;
      const x = Math.round(this.x(time));
      const text = hasClock
        ? `${tickText(time / unit, step / unit)} ${name}`
        : `#${formatCount(time)}`;
      paintBox(pen, "muted", x, this.bottom, 1, 4);
      paintText(pen, text, x, this.bottom + 14, x > this.right - 30 ? "right" : "center");
    }
  }
}
