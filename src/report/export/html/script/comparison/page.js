// The page of a comparison.
import { byId, card, fill, html, menu } from '../dom.js';
import { Table } from '../table.js';
import { masthead } from '../theme.js';
import { counted, grouped, percent, seconds, sum } from '../units.js';
import { causes, comparison, isScaling, runName, runs, words } from './comparison.js';
import { signedSeconds, times } from './comparison.js';
import { lossPlot, speedUpPlot, statePlot } from './plots.js';

/** @type {import('../table.js').Column<import('./comparison.js').Figures>[]} */
const lossColumns = [
  {
    title: isScaling ? 'lost' : 'change',
    unit: signedSeconds,
    value: (row) => sum(Object.values(row.lost_s)),
  },
  ...causes.map(({ key, heading }) => ({
    title: heading,
    unit: signedSeconds,
    value: (/** @type {import('./comparison.js').Figures} */ row) => row.lost_s[key],
  })),
];

/** The run that the page dwells on: the last of those with the most ranks, other than the first. */
const featured = runs.reduce((best, run, i) => (i && run.ranks >= runs[best].ranks ? i : best), 1);

function verdictSection() {
  const warnings = comparison.warnings.map((warning) => `Warning: ${warning}.`);
  if (runs.some((run) => run.wait_method === 'estimated' && run.lost_s.imbalance)) {
    warnings.push('The split of imbalance from communication is estimated from totals.');
  }
  return html('section', { id: 'verdict', class: 'card' },
    ...warnings.map((warning) => html('p', { class: 'notice' }, warning)),
    html('h2', {}, words.runs[featured].verdict),
    words.serial && html('p', {}, words.serial));
}

function runsSection() {
  /** @type {import('../table.js').Column<import('./comparison.js').ComparedRun>[]} */
  const columns = [
    { title: 'run', value: (run) => `${runs.indexOf(run) + 1}. ${run.folder}` },
    { title: 'ranks', unit: grouped, value: (run) => run.ranks },
    { title: 'time', unit: seconds, value: (run) => run.wall_s },
    { title: 'speed-up', unit: times, value: (run) => run.speedup },
  ];
  if (isScaling) {
    columns.push({ title: 'efficiency', unit: percent, value: (run) => run.efficiency });
    columns.push({ title: 'ideal', unit: seconds, value: (run) => run.ideal_s });
  }
  const table = new Table([...columns, ...lossColumns], runs, Infinity);
  return card('runs', ['Runs', null], table.element);
}

/** @param {import('./comparison.js').Figures} figures */
function timeOf(figures) {
  return sum(Object.values(figures.time_s));
}

function lossesByPhase() {
  const holder = html('div');
  /** @param {number} index */
  const show = (index) => {
    const run = runs[index];
    const { verdict, phases } = words.runs[index];
    const rows = phases.map((id) => (id ? run.phases[id - 1] : { ...run, path: ['whole run'] }));
    /** @type {import('../table.js').Column<import('./comparison.js').ComparedPhase>[]} */
    const columns = [
      { title: 'phase', value: (row) => row.path.join(' \u203a ') },
      { title: 'time', unit: seconds, value: timeOf, sortsFirst: true },
      ...lossColumns,
    ];
    const table = new Table(columns, rows, Infinity);
    fill(holder, index !== featured && html('p', {}, verdict), table.element);
  };
  show(featured);
  const choice = menu('For', runs.slice(1).map(runName), (index) => show(index + 1), featured - 1);
  return card('by-phase', ['By phase', 'mean over ranks, children included', choice], holder);
}

const plots = isScaling ? [lossPlot(), speedUpPlot()] : [statePlot(), lossPlot()];
fill(byId('page'),
  masthead(words.title, counted(runs.length, 'run')),
  verdictSection(),
  html('div', { class: 'cards' }, ...plots),
  runsSection(),
  lossesByPhase());
