// Lights up the spans that match a search, a finding or a phase, and steps through them.
import { MOST_FINDINGS } from './describe.js';
import { button, byId, fill, html } from '../dom.js';
import { detail, factCount, factOf, groups } from './events.js';
import { countBelow } from './lane.js';
import { revealLane } from './rows.js';
import { page, runFrom, runTo } from '../run/run.js';
import { grouped, sum } from '../units.js';
import { openRank, pan, repaint, showRange, timesOf, view, zoomTo } from './view.js';

/** @typedef {import('./lane.js').Lane} Lane */
/** @typedef {import('./view.js').Span} Span */

/** Around a span that is jumped to, in its own lengths. */
const CONTEXT = 6;
/** The typical span is chosen among about so many. */
const MOST_CANDIDATES = 4096;

export const searchBox = html('input', {
  id: 'search',
  type: 'search',
  placeholder: 'Find a call, kernel or phase',
  'aria-label': 'Find a call, kernel or phase',
  autocomplete: 'off',
});
const tally = html('output', { id: 'matches' });
let subject = '';

/** @param {(fact: import('./events.js').Fact) => unknown} isWanted */
function factsWhere(isWanted) {
  return new Uint8Array(factCount).map((_, id) => Number(Boolean(isWanted(factOf(id)))));
}

/**
 * @param {string} name of what is looked for, where the search box does not say
 * @param {(fact: import('./events.js').Fact) => unknown} isWanted
 */
function match(name, isWanted, among = groups.flatMap(({ lanes }) => lanes)) {
  const wanted = factsWhere(isWanted);
  const matches = new Map();
  for (const lane of among) {
    const found = lane.only(wanted);
    if (found) matches.set(lane, found);
  }
  Object.assign(view, { matches, chosen: null });
  subject = name && `${name}: `;
  if (name) searchBox.value = '';
  fill(tally, `${subject}${grouped(countMatches())} found`);
  repaint();
}

function countMatches() {
  return sum(Array.from(view.matches || [], ([, found]) => found.count));
}

export function clearMatches() {
  searchBox.value = '';
  view.matches = null;
  fill(tally);
  repaint();
}

/**
 * Brings a span into sight, and zooms only if it could not be seen otherwise.
 * @param {Span} span
 */
export function choose(span) {
  const [start, end] = timesOf(span);
  const shown = view.to - view.from;
  view.chosen = span;
  revealLane(span.lane);
  if ((end - start) * view.width < 2 * shown) zoomTo(span, CONTEXT);
  else if (end < view.from || start > view.to) pan(((start + end) / 2 - view.from) / shown - 0.5);
}

/**
 * How many of each lane's matches come before a span. Those that start together go by row.
 * @param {number} start
 * @param {Lane | null} own the span's lane
 */
function matchesBefore(start, own) {
  const entries = Array.from(view.matches || []);
  const ownAt = entries.findIndex(([lane]) => lane === own);
  return entries.map(([lane, { spans: { starts } }], at) => {
    return { lane, starts, before: countBelow(starts, at < ownAt ? start + 0.5 : start) };
  });
}

/**
 * @param {Lane} lane
 * @param {number} start
 */
function chooseMatch(lane, start) {
  const number = 1 + sum(matchesBefore(start, lane).map(({ before }) => before));
  fill(tally, `${subject}${grouped(number)} of ${grouped(countMatches())}`);
  const span = { lane, index: countBelow(lane.spans.starts, start) };
  choose(span);
  return span;
}

/**
 * The match next to a place in time, if there is one.
 * @param {1 | -1} direction
 * @param {number} time
 * @param {Lane | null} own
 */
function matchBeside(direction, time, own) {
  const next = matchesBefore(time, own).map(({ lane, starts, before }, order) => {
    const isItself = lane === own && starts[before] === time;
    const index = direction < 0 ? before - 1 : isItself ? countBelow(starts, time + 0.5) : before;
    return { lane, order, start: starts[index] };
  });
  return next
    .filter(({ start }) => start !== undefined)
    .sort((a, b) => direction * (a.start - b.start || a.order - b.order))[0];
}

/** @param {1 | -1} direction */
export function stepThroughMatches(direction) {
  const { chosen } = view;
  const time = chosen ? timesOf(chosen)[0] : direction > 0 ? view.from : view.to;
  const next = matchBeside(direction, time, chosen && chosen.lane) ||
    matchBeside(direction, -direction * Infinity, null);
  if (next) chooseMatch(next.lane, next.start);
}

/**
 * The matches in a rank's phase; failing that, those of the rank; failing that, all.
 * @param {{ rank: number, phase: number } | null} place
 * @returns {[Lane, Lane][]}
 */
function matchesAt(place) {
  const all = Array.from(view.matches || []);
  if (!place) return all;
  const ofRank = all.filter(([lane]) => lane.rank === place.rank);
  const isInPhase = factsWhere(({ phase }) => phase === place.phase);
  const inPhase = ofRank.flatMap(([lane, found]) => {
    const narrowed = found.only(isInPhase);
    return narrowed ? [/** @type {[Lane, Lane]} */ ([lane, narrowed])] : [];
  });
  return [inPhase, ofRank].find((matches) => matches.length) || all;
}

/**
 * Half of the matches' time is in longer spans. The longest is often a warm-up, and misleads.
 * @param {[Lane, Lane][]} matches
 */
function typicalMatch(matches) {
  const stride = Math.ceil(sum(matches.map(([, found]) => found.count)) / MOST_CANDIDATES);
  const candidates = [];
  let skip = 0;
  for (const [lane, { count, spans: { starts, ends } }] of matches) {
    for (; skip < count; skip += stride) {
      candidates.push({ lane, start: starts[skip], length: ends[skip] - starts[skip] });
    }
    skip -= count;
  }
  const inDetail = candidates.filter(({ start }) => start >= detail.from && start < detail.to);
  const sorted = (inDetail.length ? inDetail : candidates).sort((a, b) => a.length - b.length);
  let left = sum(sorted.map(({ length }) => length)) / 2;
  return sorted.find(({ length }) => (left -= length) <= 0);
}

export function goToTimeline() {
  byId('timeline').scrollIntoView({ block: 'nearest' });
  byId('plots').focus({ preventScroll: true });
}

/** @param {number} rank its index in the page */
export function showRank(rank) {
  openRank(rank, true);
  revealLane(groups[rank].band);
}

/**
 * Goes to a typical match. Where there is none, shows the whole run.
 * @param {{ rank: number, phase: number } | null} place where to look first
 */
function jumpToMatch(place = null) {
  const typical = typicalMatch(matchesAt(place));
  goToTimeline();
  if (typical) {
    zoomTo(chooseMatch(typical.lane, typical.start), CONTEXT);
  } else {
    clearMatches();
    fill(tally, `${subject}no single instance, so this is the whole run`);
    showRange(runFrom, runTo);
  }
}

/** @param {string} wanted */
function stateNamed(wanted) {
  return page.states.findIndex(({ key }) => key === wanted);
}

/**
 * Host time in a function that has no spans is shown by the nearest phase round it that has, or
 * else by the rank's stretches of host time.
 * @param {string} name
 * @param {{ rank: number, phase: number }} place
 */
function matchHostTime(name, { rank, phase }) {
  if (!['root', 'mark', 'function'].includes(page.phases[phase].kind)) return;
  const { band, lanes } = groups[rank];
  const phaseLanes = lanes.filter(({ kind }) => kind === 'phases');
  for (let id = phase; id && !countMatches(); id = page.phases[id].parent) {
    match(name, (fact) => fact.phase === id, phaseLanes);
  }
  const host = stateNamed('host_compute');
  if (!countMatches()) match(name, ({ state }) => state === host, [band]);
}

/** @param {number} number from 0 */
export function showFinding(number) {
  const finding = page.report.findings[number];
  if (!finding) return;
  const atFault = page.ranks.findIndex(({ rank }) => rank === finding.ranks[0]);
  if (atFault >= 0) showRank(atFault);
  const bit = number < MOST_FINDINGS ? 1 << number : 0;
  // This note blames no call in particular, but a whole state.
  const startUp = finding.id === 'startup-bound' && stateNamed('startup');
  match(finding.id, ({ findings, state }) => findings & bit || state === startUp);
  const place = page.instances[number];
  if (place && !countMatches()) matchHostTime(finding.id, place);
  jumpToMatch(place);
}

/** @param {number} wanted */
export function showPhase(wanted) {
  const { name } = page.phases[wanted];
  match(name, (fact) => fact.phase === wanted && fact.name === name);
  if (!countMatches()) {
    // A function under a mark has no spans of its own, so it is shown by all that happened in it.
    const isInside = new Uint8Array(page.phases.length);
    page.phases.forEach(({ parent }, id) => (isInside[id] = id === wanted ? 1 : isInside[parent]));
    match(name, (fact) => isInside[fact.phase]);
  }
  jumpToMatch();
}

/** @param {string} name of a call, kernel or copy */
export function showName(name) {
  match(name, (fact) => fact.name === name);
  jumpToMatch();
}

export function searchControls() {
  searchBox.addEventListener('input', () => {
    const words = searchBox.value.trim().toLowerCase();
    if (words) match('', ({ name }) => name.toLowerCase().includes(words));
    else if (!searchBox.value) clearMatches();
  });
  searchBox.addEventListener('keydown', ({ key, shiftKey }) => {
    if (key === 'Enter') stepThroughMatches(shiftKey ? -1 : 1);
    if (key === 'Escape') goToTimeline();
  });
  /** @type {(label: string, sign: string, direction: 1 | -1) => HTMLElement} */
  const stepper = (label, sign, direction) => {
    return button({ title: label, 'aria-label': label }, () => stepThroughMatches(direction), sign);
  };
  const steppers = [stepper('Previous match', '\u2039', -1), stepper('Next match', '\u203a', 1)];
  return html('div', { class: 'controls', role: 'search' }, tally, searchBox, ...steppers);
}
