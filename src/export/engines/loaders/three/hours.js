// Blending between the exported hours.

/** @typedef {{ before: number, after: number, share: number }} Blend Two indices, and the share of the second. */

/** @type {(entries: { hour: number }[], wraps: boolean, hour: number) => Blend} */
function blendAt(entries, wraps, hour) {
  const first = entries[0].hour, last = entries.length - 1;
  const now = wraps ? first + THREE.MathUtils.euclideanModulo(hour - first, 24) : Math.max(hour, first);
  let before = last;
  while (entries[before].hour > now) before--;
  if (before === last && !wraps) return { before, after: before, share: 0 };
  const from = entries[before].hour, to = before < last ? entries[before + 1].hour : first + 24;
  return { before, after: before < last ? before + 1 : 0, share: to > from ? (now - from) / (to - from) : 0 };
}
