// The run that the page shows, and questions about it that several sections ask.
import { embeddedData, html } from '../dom.js';
import { explainOnHover } from '../tooltip.js';
import { percent, seconds, sum } from '../units.js';

/** @typedef {import('./types.js').Times} Times */

/** @type {import('./types.js').Page} */
export const page = embeddedData();
export const runFrom = Math.round(page.report.from_s * 1e9);
export const runTo = Math.max(Math.round(page.report.to_s * 1e9), runFrom + 1);

export const HEADLINES = ['compute', 'transfer', 'communication', 'other'];

/** The states' numbers, in the order of the headlines. */
export const stateOrder = page.states
  .map((_, state) => state)
  .sort((a, b) => page.states[a].headline - page.states[b].headline);

/** @param {Times} times */
export function totalOf(times) {
  return sum(Object.values(times.time_s));
}

/**
 * @param {Times} times
 * @param {number} state
 */
export function shareOf(times, state) {
  return times.time_s[page.states[state].key] / totalOf(times) || 0;
}

/** @param {number} headline */
export function statesOf(headline) {
  return stateOrder.filter((state) => page.states[state].headline === headline);
}

/**
 * @param {Times} times
 * @param {number} headline
 */
export function headlineShare(times, headline) {
  return sum(statesOf(headline).map((state) => shareOf(times, state)));
}

/** The whole run, summed over ranks. */
export const allTimes = page.phases[0];
export const statesInUse = stateOrder.filter((state) => shareOf(allTimes, state) > 0);

/**
 * A phase's names, outermost first.
 * @param {number} phase
 */
export function pathOf(phase) {
  const names = [];
  for (let id = phase; id; id = page.phases[id].parent) names.unshift(page.phases[id].name);
  return names;
}

/**
 * A bar of the states' shares. Waiting is the striped end of communication.
 * @param {string} title
 * @param {Times} times
 * @param {number} ranks how many the times are summed over
 */
export function splitBar(title, times, ranks, length = 1) {
  const states = stateOrder.filter((state) => shareOf(times, state) > 0);
  const waiting = times.wait_s / times.time_s.communication || 0;
  const parts = states.map((state) => {
    const { key } = page.states[state];
    const style = `flex-grow: ${1000 * shareOf(times, state)}; background: var(--${key})`;
    const wait = key === 'communication' && html('b', { style: `width: ${100 * waiting}%` });
    return html('i', { style }, wait);
  });
  /** @param {number} time */
  const describe = (time) => `${seconds(time / ranks)} (${percent(time / totalOf(times))})`;
  /** @type {[string, string][]} */
  const rows = [];
  for (const { key, label } of states.map((state) => page.states[state])) {
    rows.push([label, describe(times.time_s[key])]);
    if (key === 'communication' && waiting) rows.push(['of it, waiting', describe(times.wait_s)]);
  }
  const label = rows.map((row) => row.join(' ')).join(', ');
  const style = `width: ${100 * length}%`;
  const bar = html('div', { class: 'split', role: 'img', 'aria-label': label, style }, ...parts);
  explainOnHover(bar, () => ({ title, rows }));
  return bar;
}
