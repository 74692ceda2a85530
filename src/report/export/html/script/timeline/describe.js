// Puts a span, or a rank's stretch of time, into words.
import { addStates, factOf } from './events.js';
import { Cells } from './lane.js';
import { page, pathOf, stateOrder } from '../run/run.js';
import { bytes, duration, grouped, instant, percent } from '../units.js';
import { timesOf } from './view.js';

/** @typedef {import('../tooltip.js').Details} Details */

/** A fact has a bit for each of the first findings. */
export const MOST_FINDINGS = 31;

/** @param {number} rank its index in the page */
export function rankName(rank) {
  return `rank ${page.ranks[rank].rank}`;
}

/**
 * The mark or function that a span is in, other than itself.
 * @param {import('./events.js').Fact} fact
 */
function outerPhase({ phase, name }) {
  const own = page.phases[phase];
  return own.name === name || !['mark', 'function'].includes(own.kind) ? own.parent : phase;
}

/**
 * @param {import('./view.js').Span} span
 * @returns {Details}
 */
export function describeSpan(span) {
  const { lane, index } = span;
  const fact = factOf(lane.spans.facts[index]);
  const [start, end] = timesOf(span);
  const blaming = page.report.findings.slice(0, MOST_FINDINGS)
    .filter((_, i) => fact.findings & (1 << i));
  const isFunction = lane.kind === 'phases' && page.phases[fact.phase].kind === 'function';
  const isCall = lane.kind === 'calls';
  /** @type {[string, string | false][]} */
  const rows = [
    [isFunction ? 'first to last seen' : 'duration', duration(end - start)],
    ['start', `${instant(start, 1)} s`],
    ['on', [rankName(lane.rank), lane.name].filter(Boolean).join(', ')],
    ['polls', isCall && fact.count > 1 && grouped(fact.count)],
    ['to', fact.to >= 0 && `rank ${fact.to}`],
    ['from', fact.from >= 0 && `rank ${fact.from}`],
    [isCall ? 'tag' : 'number', fact.tag >= 0 && String(fact.tag)],
    [isCall ? 'sent' : 'size', fact.sent > 0 && bytes(fact.sent)],
    ['received', fact.received > 0 && bytes(fact.received)],
    ['rate', !isCall && fact.sent > 0 && end > start &&
      `${bytes((fact.sent * 1e9) / (end - start))}/s`],
    ['launch', fact.shape],
    ['in', pathOf(outerPhase(fact)).join(' \u203a ')],
    ['at', fact.where],
    ['finding', blaming.map(({ id }) => id).join(', ')],
  ];
  return { title: fact.name, rows: /** @type {[string, string][]} */ (rows.filter(([, v]) => v)) };
}

/**
 * @param {number} rank
 * @param {number} from
 * @param {number} to
 * @returns {Details}
 */
export function describeStretch(rank, from, to) {
  const cells = new Cells(from, to, 1);
  addStates(rank, cells);
  /** @type {[string, string][]} */
  const shares = stateOrder
    .filter((state) => cells.shares[state] > 0)
    .map((state) => [page.states[state].label, percent(cells.shares[state])]);
  return {
    title: `${rankName(rank)} on ${page.ranks[rank].host}`,
    rows: [['stretch', `${duration(to - from)} from ${instant(from, to - from)} s`], ...shares],
  };
}
