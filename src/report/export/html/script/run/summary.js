// The top of the page: the split of time, and the findings.
import { rankName } from '../timeline/describe.js';
import { button, card, html, swatch } from '../dom.js';
import { HEADLINES, allTimes, headlineShare, page, splitBar, statesOf, totalOf } from './run.js';
import { showFinding } from '../timeline/search.js';
import { percent, seconds } from '../units.js';

const SHOWN_FINDINGS = 3;
const SHOWN_STOPS = 8;

/** @param {number} headline */
function headlineFigure(headline) {
  const total = totalOf(allTimes);
  const states = statesOf(headline).map((state) => page.states[state]);
  const parts = states.filter(({ key }) => allTimes.time_s[key] > 0).map(({ key, label }) => {
    const time = allTimes.time_s[key];
    if (states.length === 1) return swatch(key, seconds(time / page.ranks.length));
    return swatch(key, `${label} ${percent(time / total)}`);
  });
  const waits = HEADLINES[headline] === 'communication' && allTimes.wait_s > 0;
  const waiting = swatch('waiting', `waiting ${percent(allTimes.wait_s / total)}`);
  return html('div', { class: 'headline' },
    html('b', {}, percent(headlineShare(allTimes, headline))),
    html('span', {}, HEADLINES[headline]), ...parts, waits && waiting);
}

function efficiencyLine() {
  const { parallel, load_balance: balance, communication } = page.report.efficiency;
  if (page.ranks.length < 2 || !parallel || !balance || !communication) return null;
  if (page.report.wait_cycle.length) return null;
  const repeats = page.report.findings.some(({ id }) => id === 'no-parallelism');
  return html('p', { class: 'remark' }, `Parallel efficiency ${percent(parallel)} = load balance `,
    `${percent(balance)} \u00d7 communication ${percent(communication)}`,
    repeats && '. That counts repeated work as useful.');
}

export function splitSection() {
  const count = page.ranks.length;
  const slowest = `slowest: ${rankName(page.slowest)}`;
  const bars = count > 1
    ? ['mean', splitBar('Mean over ranks', allTimes, count),
      slowest, splitBar(slowest, page.ranks[page.slowest], 1)]
    : [rankName(0), splitBar(rankName(0), allTimes, 1)];
  return card('split', ['Where the time went', count > 1 && 'mean over ranks'],
    html('div', { class: 'headlines' }, ...HEADLINES.map((_, i) => headlineFigure(i))),
    html('div', { class: 'bars' }, ...bars.map((bar) => html('div', {}, bar))),
    efficiencyLine());
}

/**
 * @param {import('./types.js').Finding} finding
 * @param {number} number from 0
 */
function findingItem(finding, number) {
  const wall = page.report.to_s - page.report.from_s;
  const cost = finding.note
    ? [html('b', {}, 'note')]
    : [html('b', {}, seconds(finding.cost_s)), `${percent(finding.cost_s / wall)} of the run`];
  const expected = finding.expected_s
    ? html('b', {}, `Expected: ${seconds(wall)} \u2192 ${seconds(finding.expected_s)}.`)
    : null;
  const id = html('code', {}, finding.id);
  return html('li', {},
    html('div', { class: 'cost' }, ...cost),
    html('div', {},
      html('p', {}, finding.text),
      html('p', { class: 'advice' }, finding.advice, ' ', expected, ' ', id)),
    button({ title: 'Go to an instance on the timeline' }, () => showFinding(number), 'Show'));
}

export function findingsSection() {
  const items = page.report.findings.map(findingItem);
  const rest = items.splice(SHOWN_FINDINGS);
  const more = `More: ${page.report.findings.slice(SHOWN_FINDINGS).map(({ id }) => id).join(', ')}`;
  const healthy = 'No findings: no known cause of lost time costs 2% of this run.';
  return card('findings', ['Why it is not faster', null],
    stopsList(),
    items.length ? html('ol', {}, ...items) : !page.stops.length && html('p', {}, healthy),
    rest.length > 0 && html('details', {}, html('summary', {}, more), html('ol', {}, ...rest)),
    notesList());
}

function stopsList() {
  const items = page.stops.slice(0, SHOWN_STOPS).map((stop) => html('li', {}, stop));
  const more = page.stops.length - items.length;
  return items.length > 0 && html('ul', { id: 'stops', class: 'notice' }, ...items,
    more > 0 && html('li', {}, `And ${more} more; gputrace report --json has them all.`));
}

/** What was missing, dropped or estimated. */
function notesList() {
  const notes = page.report.notes.map((note) => `${note}.`);
  if (allTimes.wait_s && page.report.wait_method === 'estimated') {
    notes.push('Waits are estimated from totals.');
  }
  const items = notes.map((note) => html('li', {}, note));
  return items.length ? html('ul', { id: 'notes', class: 'notice' }, ...items) : null;
}
