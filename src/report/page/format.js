// Numbers as text, in the same form as the command line's.

export const byteUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

export function formatBytes(bytes) {
  if (Math.abs(bytes) < 1024) return `${Math.round(bytes)} B`;
  let value = bytes / 1024;
  let unit = 1;
  for (; Math.abs(value) >= 1023.95; unit++) value /= 1024;
  return `${value.toFixed(Math.abs(value) < 99.995 ? 2 : 1)} ${byteUnits[unit]}`;
}

export const formatChange = (bytes) => (bytes > 0 ? "+" : "") + formatBytes(bytes);

/** Without a clock, a time is the index of an event or an operator. */
export function formatTime(time, hasClock) {
  if (!hasClock) return `#${Math.round(time)}`;
  if (Math.abs(time) >= 1e10) return `${(time / 1e9).toFixed(3)} s`;
  return Math.abs(time) >= 1e6 ? `${(time / 1e6).toFixed(3)} ms` : `${(time / 1e3).toFixed(3)} µs`;
}

export function formatCount(count, noun) {
  const digits = count.toLocaleString("en-US");
  return noun ? `${digits} ${noun}${count === 1 ? "" : "s"}` : digits;
}

export function formatShare(part, whole) {
  if (whole <= 0) return "-";
  const percent = (100 * part) / whole;
  return part > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** Paths say most at their end. */
export const shortened = (text, length) =>
  text.length > length ? `…${text.slice(1 - length)}` : text;

/** Each part of a site, as the folder of its Python file and the rest. */
export const splitSite = (site) =>
  site.split(" > ").map((part, i) => {
    const file = part.search(/\.py:\d/);
    const cut =
      file < 0 ? 0 : Math.max(part.lastIndexOf("/", file), part.lastIndexOf("\\", file)) + 1;
    return { separator: i > 0 ? " > " : "", folder: part.slice(0, cut), rest: part.slice(cut) };
  });

export const shortLabel = (site) =>
  shortened(
    splitSite(site)
      .map(({ separator, rest }) => separator + rest)
      .join(""),
    100,
  );

export const fileName = (path) =>
  path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

export const sumOf = (items, numberOf) => items.reduce((sum, item) => sum + numberOf(item), 0);

export const highestOf = (items, numberOf) =>
  items.reduce((highest, item) => Math.max(highest, numberOf(item)), 0);

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
