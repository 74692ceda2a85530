// Numbers as the terminal reports spell them: three significant digits and a unit.

const thousands = new Intl.NumberFormat('en-US', { maximumFractionDigits: 1 });

/** @param {number} number */
export function grouped(number) {
  return thousands.format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} value in the first unit
 * @param {string[]} units each 1000 times the one before
 */
function scaled(value, units) {
  let unit = 0;
  let size = Math.abs(value);
  for (; size >= 999.5 && unit + 1 < units.length; unit++) size /= 1000;
  const digits = unit && size < 999.5 ? size.toPrecision(3) : grouped(Math.round(size));
  return `${value < 0 ? '\u2212' : ''}${digits} ${units[unit]}`;
}

/** @param {number} ns */
export function duration(ns) {
  return ns ? scaled(ns, ['ns', '\u00b5s', 'ms', 's']) : '0 s';
}

/** @param {number} time in seconds */
export function seconds(time) {
  return duration(time * 1e9);
}

/** @param {number} count */
export function bytes(count) {
  return scaled(count, ['B', 'kB', 'MB', 'GB', 'TB', 'PB']);
}

/** @param {number} share from 0 to 1 */
export function percent(share) {
  return share > 0 && share < 0.005 ? '<1%' : `${Math.round(100 * share) || 0}%`;
}

/**
 * A time in the run, in seconds as --from and --to take them, to within `precision` nanoseconds.
 * @param {number} ns
 * @param {number} precision
 */
export function instant(ns, precision) {
  return (ns / 1e9).toFixed(clamp(Math.ceil(9 - Math.log10(precision) - 1e-9), 0, 9));
}

/**
 * The multiples of 1, 2 or 5 times a power of ten that cut a range into at most `most` parts.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
export function ticks(from, to, most) {
  const least = (to - from) / most || 1;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
  const first = Math.ceil(from / step);
  const length = Math.floor(to / step) - first + 1;
  return { step, values: Array.from({ length }, (_, i) => (first + i) * step) };
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {number[]} values too many, perhaps, to pass as arguments */
export function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), 0);
}
