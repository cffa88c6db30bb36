// A pool's chart, in which the reader chooses a moment, a range or a block.

import { blockPanel } from "./block.js";
import { TimeChart } from "./chart.js";
import { card, choices, el, settingBox, settingChoices } from "./dom.js";
import { clamp } from "./format.js";
import { momentBar } from "./moment.js";
import { onOtherAxis, sceneOf } from "./pool_scene.js";
import { pointAt } from "./sampling.js";
import { paintBox } from "./surface.js";
import { bottomsOf } from "./tensor_painter.js";

const doubleClickMilliseconds = 500;

export function stackingControls({ history, state }) {
  const names = Object.keys(history.stackings);
  return [
    names.length > 1 && settingChoices("Group by", state, "by", names, (name) => `By ${name}`),
    history.sizes.length > 0 && settingBox("Single tensors", state, "tensors"),
  ];
}

class PoolChart {
  #selection;
  #scene;
  #chart;
  #beforeClicks = {};
  #clickedAt = -Infinity;

  constructor(selection) {
    this.#selection = selection;
    const { state } = selection;
    this.#chart = new TimeChart(state, "zoom", {
      help: "Left and right step through the events, with Shift over a range. Up and down choose a tensor.",
      click: (x, y) => this.#click(x, y),
      undoClicks: () => state.set(this.#beforeClicks),
      drag: (left, right) => selection.moveTo(this.#pointAt(right), { since: this.#pointAt(left) }),
      keys: this.#keys(),
      paint: (pen) => this.#paintChoice(pen),
      focus: () => ({ time: this.#places[selection.point], bytes: this.#middleOfBlock() }),
    });
    const setScene = () => {
      this.#scene = sceneOf(selection);
      this.#chart.setScene(this.#scene);
    };
    state.watch(["by", "axis", "tensors"], setScene);
    state.watch(["find"], () => selection.showsTensors && setScene());
    state.watch(["at", "since", "block"], () => this.#chart.repaintChoice());
  }

  card() {
    const selection = this.#selection;
    const chart = this.#chart;
    const axes = ["time", "events"];
    const setAxis = (index) => {
      if (axes[index] === selection.axis) return;
      const zoom = selection.state.span("zoom");
      selection.state.set({
        axis: axes[index],
        zoom: zoom && onOtherAxis(selection.history, selection.axis, zoom),
      });
    };
    const moves = {
      step: (point) => this.#step(point),
      zoomToRange: () => this.#zoomToRange(),
      showBlock: () => this.#showBlock(),
    };
    return card(
      "Memory over time",
      [
        stackingControls(selection),
        selection.hasAxes &&
          choices("Axis", ["Time", "Event order"], axes.indexOf(selection.axis), setAxis),
        el("span.bar.end", {}, chart.buttons),
      ],
      chart.picture,
      momentBar(selection, moves),
      blockPanel(selection, moves),
      chart.captions,
    );
  }

  get #places() {
    return this.#scene.live.times;
  }

  #pointAt(x) {
    const { plot } = this.#chart;
    // The first point shares its time with the first event, and a range can start before that.
    if (plot.timeAt(x - 1) < this.#places[0]) return 0;
    return Math.max(0, pointAt(this.#places, plot.timeAt(x)));
  }

  #click(x, y) {
    const { state } = this.#selection;
    if (performance.now() - this.#clickedAt > doubleClickMilliseconds)
      this.#beforeClicks = Object.fromEntries(
        ["at", "since", "moment", "block"].map((key) => [key, state.text(key)]),
      );
    this.#clickedAt = performance.now();
    const block = this.#scene.areas.picture?.find(x, y).block ?? null;
    this.#selection.moveTo(this.#chart.pointUnder(x, y), { block });
  }

  #step(point, extendsRange = false) {
    if (extendsRange) this.#selection.extendTo(point);
    else this.#selection.moveTo(point);
    this.#chart.reveal(this.#places[this.#selection.point]);
  }

  #keys() {
    const selection = this.#selection;
    const to = (pointOf) => (event) => this.#step(pointOf(selection.point), event.shiftKey);
    const leap = (sign) => (point) => {
      const [from, until] = this.#chart.shown;
      const far = pointAt(this.#places, this.#places[point] + (sign * (until - from)) / 50);
      return far === point ? point + sign : far;
    };
    return {
      ArrowLeft: to((point) => point - 1),
      ArrowRight: to((point) => point + 1),
      PageUp: to(leap(-1)),
      PageDown: to(leap(1)),
      Home: to(() => 0),
      End: to(() => selection.lastPoint),
      ArrowUp: () => this.#chooseNeighbour(1),
      ArrowDown: () => this.#chooseNeighbour(-1),
      Enter: () => (selection.range ? this.#zoomToRange() : this.#showBlock()),
      Escape: () => selection.state.set({ since: null, block: null }),
    };
  }

  #chooseNeighbour(offset) {
    const { history, point, block, state } = this.#selection;
    const live = history.liveAt(point);
    const place = live.indexOf(block);
    const next =
      place < 0 ? live.at(offset > 0 ? 0 : -1) : live[clamp(place + offset, 0, live.length - 1)];
    state.set({ block: next ?? null, tensors: true });
  }

  #zoomToRange() {
    this.#chart.show(this.#selection.range.map((point) => this.#places[point]));
  }

  #middleOfBlock() {
    const { history, block, point } = this.#selection;
    const bottom = block === null ? Number.NaN : bottomsOf(history, block, [point])[0];
    return Number.isNaN(bottom) ? undefined : bottom + history.sizes[block] / 2;
  }

  /** Zooms to its life, and far enough that it is some pixels high. */
  #showBlock() {
    const { history, block, lastPoint, pool } = this.#selection;
    if (block === null) return;
    const [begin, end] = [history.begins[block], history.ends[block]];
    const [from, until] = [this.#places[begin], this.#places[Math.min(end, lastPoint)]];
    const margin = Math.max((until - from) / 4, 4);
    const point = clamp(this.#selection.point, begin, end - 1);
    this.#selection.moveTo(point, { tensors: true });
    const reach = 20 * Math.max(history.sizes[block], 1);
    const middle = this.#middleOfBlock();
    const bytes = 2 * reach < pool.peak ? [Math.max(0, middle - reach), middle + reach] : null;
    this.#chart.show([from - margin, until + margin], bytes);
  }

  #paintChoice(pen) {
    const { plot } = this.#chart;
    const { history, range, point, block } = this.#selection;
    const x = (at) => plot.x(this.#places[at]);
    if (block !== null) this.#scene.areas.picture?.outline(pen, block, 2);
    pen.save();
    plot.clip(pen);
    if (range) {
      pen.globalAlpha = 0.55;
      paintBox(pen, "card", plot.left, plot.top, Math.max(0, x(range[0]) - plot.left), plot.height);
      paintBox(
        pen,
        "card",
        x(range[1]),
        plot.top,
        Math.max(0, plot.right - x(range[1])),
        plot.height,
      );
      pen.globalAlpha = 1;
    }
    for (const at of range ?? [point]) {
      const y = plot.y(history.levels[at]);
      if (range || !this.#selection.listedMoment?.request)
        paintBox(pen, "accent", x(at) - 1, plot.top, 2, y - plot.top);
      paintBox(pen, "text", x(at) - 0.5, y, 1, plot.bottom - y);
    }
    pen.restore();
  }
}

export const chartCard = (selection) => new PoolChart(selection).card();
