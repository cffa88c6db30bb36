import { el, fill, onKeys } from "./dom.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

const rowHeight = 22;
/** Of the graph's width. Zooming in shows what is narrower. */
const leastShare = 0.002;

/** A short name for a node, which is the same at every moment. */
function idOf(node) {
  if (node.id !== undefined) return node.id;
  let hash = idOf(node.parent);
  for (let i = 0; i < node.key.length; i++)
    hash = (Math.imul(hash, 31) + node.key.charCodeAt(i)) >>> 0;
  node.id = hash;
  return hash;
}

function findNode(top, id) {
  for (const nodes = [top]; nodes.length > 0; ) {
    const node = nodes.pop();
    if (idOf(node) === id) return node;
    for (const child of node.children.values()) nodes.push(child);
  }
  return top;
}

/**
 * Joins paths into a tree. Each item has `bytes` and a `path` of `{key, name, detail, colour}`,
 * outermost first. A node keeps the items that pass through it. If its steps differ in their
 * names, it is named by their `pattern` and their number.
 */
export function treeOf(name, items) {
  const nodeFor = (step, parent) => ({ ...step, parent, bytes: 0, items: [], children: new Map() });
  const top = nodeFor({ name, colour: "framework", id: 1 }, null);
  for (const item of items) {
    let node = top;
    for (const step of [null, ...item.path]) {
      if (step && !node.children.has(step.key)) node.children.set(step.key, nodeFor(step, node));
      if (step) node = node.children.get(step.key);
      if (step && step.name !== node.name) {
        node.spellings ??= new Set([node.name]);
        node.name = `${step.pattern} ×${node.spellings.add(step.name).size}`;
      }
      node.bytes += item.bytes;
      node.items.push(item);
    }
  }
  return top;
}

/** Each step of a path is above the next. `describe(node)` gives the lines of a tooltip. */
export class FlameGraph {
  #graph = el("div.flame", {
    role: "group",
    "aria-label": "Flame graph. Arrow keys move, Enter zooms, Escape resets.",
  });
  element = el("div.flame-frame", {}, this.#graph);
  #state;
  #describe;
  #top;
  #cells = new Map();
  #matches = () => true;

  constructor(state, describe) {
    this.#state = state;
    this.#describe = describe;
  }

  show(top) {
    this.#top = top;
    this.#draw(
      this.#state.isOn("frame")
        ? findNode(top, Number.parseInt(this.#state.text("frame"), 36))
        : top,
    );
  }

  /** Dims the nodes that have no item for which `matches` holds. */
  highlight(matches) {
    this.#matches = matches;
    for (const [node, { button }] of this.#cells)
      button.classList.toggle("unmatched", !node.items.some(matches));
  }

  #draw(zoomed) {
    const above = [];
    for (let node = zoomed.parent; node; node = node.parent) above.unshift(node);
    this.#cells = new Map();
    for (const [depth, node] of above.entries())
      this.#add(node, depth, 0, 1).classList.add("above");
    let depth = above.length;
    for (let level = [[zoomed, 0]]; level.length > 0; depth++) {
      const next = [];
      for (const [node, left] of level) {
        this.#add(node, depth, left, node.bytes / zoomed.bytes);
        let x = left;
        for (const child of [...node.children.values()].sort((a, b) => b.bytes - a.bytes)) {
          if (!(child.bytes / zoomed.bytes >= leastShare)) break;
          next.push([child, x]);
          x += child.bytes / zoomed.bytes;
        }
      }
      level = next;
    }
    this.#graph.style.height = `${depth * rowHeight}px`;
    fill(
      this.#graph,
      Array.from(this.#cells.values(), (cell) => cell.button),
    );
    this.#cells.get(zoomed).button.tabIndex = 0;
    this.highlight(this.#matches);
  }

  #zoom(node) {
    this.#state.set({ frame: node.parent && idOf(node).toString(36) });
    this.#draw(node);
    this.#cells.get(node).button.focus();
  }

  #move(from, to) {
    if (!this.#cells.has(to)) return;
    this.#cells.get(from).button.tabIndex = -1;
    this.#cells.get(to).button.tabIndex = 0;
    this.#cells.get(to).button.focus();
  }

  #beside(node, offset) {
    const { depth } = this.#cells.get(node);
    const row = [...this.#cells.keys()].filter((other) => this.#cells.get(other).depth === depth);
    return row[row.indexOf(node) + offset];
  }

  #add(node, depth, left, share) {
    const button = el(
      "button",
      {
        tabindex: -1,
        "--colour": `var(--${node.colour})`,
        onclick: () => this.#zoom(node),
        onpointermove: (event) => showTooltip(event.clientX, event.clientY, this.#describe(node)),
        onpointerleave: hideTooltip,
        onblur: hideTooltip,
        onfocus: () => {
          const box = button.getBoundingClientRect();
          if (button.matches(":focus-visible"))
            showTooltip(box.left, box.bottom - 8, this.#describe(node));
        },
        onkeydown: onKeys({
          ArrowUp: () => this.#move(node, node.parent),
          ArrowDown: () =>
            this.#move(
              node,
              [...this.#cells.keys()].find((other) => other.parent === node),
            ),
          ArrowLeft: () => this.#move(node, this.#beside(node, -1)),
          ArrowRight: () => this.#move(node, this.#beside(node, 1)),
          Escape: () => this.#zoom(this.#top),
        }),
      },
      share > 0.015 && [node.name, node.detail && el("span", {}, ` ${node.detail}`)],
    );
    if (!(share > 0.015)) button.ariaLabel = node.name;
    Object.assign(button.style, {
      top: `${depth * rowHeight}px`,
      left: `${100 * left}%`,
      width: `${100 * share}%`,
    });
    this.#cells.set(node, { button, depth });
    return button;
  }
}
