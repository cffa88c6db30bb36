import { el, fill } from "./dom.js";
import { formatCount } from "./format.js";

/** A bar for a share from 0 to 1. */
export const meter = (share, colour) =>
  el("span.meter", { "--share": `${100 * share}%`, "--colour": `var(--${colour})` });

/** Shows `items` a few at a time in `container`, and gives the button that shows more. */
export function pagedInto(container, items, firstCount, elementsOf) {
  let shown = 0;
  const add = (count) => {
    container.append(...items.slice(shown, shown + count).flatMap(elementsOf));
    shown += count;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${formatCount(items.length - shown)} left)`;
  };
  const more = el("button", { onclick: () => add(100) });
  add(firstCount);
  return more;
}

/**
 * A column is `{title, key(row), cell(row), isText}`. Text sorts upwards first, numbers downwards.
 * If `detailsOf(row)` gives a function, the row's last cell opens what that returns.
 */
export class Table {
  #columns;
  #detailsOf;
  #rows = [];
  #sortedBy;
  #isAscending;
  #headings;
  #body = el("tbody");
  #footer = el("div");

  constructor(label, columns, detailsOf = () => null) {
    this.#columns = columns;
    this.#detailsOf = detailsOf;
    this.#headings = columns.map((column, i) =>
      el(
        column.isText ? "th" : "th.number",
        {},
        el("button", { onclick: () => this.#sortBy(i) }, column.title),
      ),
    );
    const head = el("thead", {}, el("tr", {}, this.#headings));
    this.element = el(
      "div.stack",
      {},
      el("table", { "aria-label": label }, head, this.#body),
      this.#footer,
    );
    this.#sortBy(0);
  }

  show(rows) {
    this.#rows = rows;
    const { key } = this.#columns[this.#sortedBy];
    const sign = this.#isAscending ? 1 : -1;
    const keys = rows.map(key);
    const sorted = [...rows.keys()].sort(
      (a, b) => sign * ((keys[a] > keys[b]) - (keys[a] < keys[b])),
    );
    const more = pagedInto(fill(this.#body), sorted, 12, (i) => this.#elementsOf(rows[i]));
    this.#footer.hidden = more.hidden;
    fill(this.#footer, more);
  }

  #sortBy(index) {
    this.#isAscending =
      index === this.#sortedBy ? !this.#isAscending : Boolean(this.#columns[index].isText);
    this.#sortedBy = index;
    for (const heading of this.#headings) heading.removeAttribute("aria-sort");
    this.#headings[index].ariaSort = this.#isAscending ? "ascending" : "descending";
    this.show(this.#rows);
  }

  #elementsOf(row) {
    const cells = this.#columns.map((column) =>
      el(column.isText ? "td" : "td.number", {}, column.cell(row)),
    );
    const makeDetails = this.#detailsOf(row);
    if (!makeDetails) return [el("tr", {}, cells)];
    const details = el("tr.details", { hidden: "" });
    const onclick = () => {
      if (!details.firstChild) fill(details, el("td", { colspan: cells.length }, makeDetails()));
      details.hidden = !details.hidden;
      toggle.ariaExpanded = String(!details.hidden);
    };
    const toggle = el("button", { "aria-expanded": "false", onclick }, [
      ...cells.at(-1).childNodes,
    ]);
    fill(cells.at(-1), toggle);
    return [el("tr", {}, cells), details];
  }
}
