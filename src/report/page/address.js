// What is open, and how it is shown, is kept in the address, so that a link shows the same.

import { clamp } from "./format.js";

export const addressOf = (place) => `#${new URLSearchParams(place)}`;

export const currentPlace = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Browsers ignore a page that rewrites its address more often. */
const millisecondsBetweenWrites = 300;
let unwritten = null;
let isWaiting = false;

function writeAddress(address) {
  unwritten = address;
  if (isWaiting || address === null) return;
  history.replaceState(null, "", address);
  [unwritten, isWaiting] = [null, true];
  setTimeout(() => {
    isWaiting = false;
    writeAddress(unwritten);
  }, millisecondsBetweenWrites);
}

export function goTo(place) {
  unwritten = null;
  location.hash = addressOf(place);
}

/** The settings of one view. Anyone can edit an address, so each is checked as it is read. */
export class ViewState {
  #values;
  #watchers = [];

  constructor(place) {
    this.#values = new Map(Object.entries(place));
    unwritten = null;
  }

  text(key) {
    return this.#values.get(key) ?? "";
  }

  isOn(key) {
    return this.#values.has(key);
  }

  /** The first of `names`, unless it is another. */
  choice(key, names) {
    return names.includes(this.text(key)) ? this.text(key) : names[0];
  }

  /** A whole number below `count`, or null. */
  index(key, count) {
    return /^\d+$/.test(this.text(key)) && count > 0
      ? clamp(Number(this.text(key)), 0, count - 1)
      : null;
  }

  /** Two numbers, of which the first is less; or null. */
  span(key) {
    const ends = this.text(key).split("_").map(Number);
    return ends.length === 2 && ends.every(Number.isFinite) && ends[0] < ends[1] ? ends : null;
  }

  /** As a place. */
  some(keys) {
    return Object.fromEntries([...this.#values].filter(([key]) => keys.includes(key)));
  }

  /** Null, false and empty text unset a key. */
  set(changes) {
    const before = new Map(this.#values);
    for (const [key, value] of Object.entries(changes)) {
      if (value === null || value === false || value === "") this.#values.delete(key);
      else this.#values.set(key, value === true ? "1" : [value].flat().join("_"));
    }
    const hasChanged = (key) => before.get(key) !== this.#values.get(key);
    if (!Object.keys(changes).some(hasChanged)) return;
    writeAddress(addressOf(this.#values));
    for (const [keys, update] of this.#watchers) if (keys.some(hasChanged)) update();
  }

  /** Calls `update` now, and whenever one of `keys` changes. */
  watch(keys, update) {
    this.#watchers.push([keys, update]);
    update();
  }
}
