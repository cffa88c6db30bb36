// A curve is `{times, bytes}`. Each of its points lasts until the next.

/** The last point at or before `time`; -1 if there is none. */
export function pointAt(times, time) {
  let low = 0;
  for (let high = times.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The highest point that holds at some time of a span, or -1. So no peak falls between two pixels. */
export function highestPoint({ times, bytes }, from, until) {
  // Of the points at one time only the last holds on, but a span that starts then has them all.
  let at = pointAt(times, Math.ceil(from) - 1);
  let best = times[at + 1] === from ? -1 : at;
  for (at++; at < times.length && times[at] <= until; at++) {
    if (best < 0 || bytes[at] > bytes[best]) best = at;
  }
  return best;
}

/** The highest point in each of `count` equal spans. */
export function maxBoxes(curve, from, until, count) {
  const width = (until - from) / count;
  return Int32Array.from({ length: count }, (_, i) => {
    const begin = from + i * width;
    return begin > curve.end
      ? -1
      : highestPoint(curve, begin, i + 1 < count ? begin + width : until);
  });
}

export function runningSums(steps) {
  const sums = new Float64Array(steps.length);
  for (let i = 0, sum = 0; i < sums.length; i++) {
    sum += steps[i];
    sums[i] = sum;
  }
  return sums;
}
