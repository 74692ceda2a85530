// The plots of a comparison.
import { Chart } from '../chart.js';
import { card, html, swatch } from '../dom.js';
import { explainOnHover } from '../tooltip.js';
import { grouped, largest, seconds, sum } from '../units.js';
import { causes, isScaling, runName, runs, signedSeconds, times, words } from './comparison.js';

/** @typedef {import('./comparison.js').ComparedRun} ComparedRun */
/** @typedef {{ key: string, label: string, colour: string, time: number }} Part */

const PLOT_HEIGHT = 330;
const WIDEST_BAR = 64;
const MOST_NAMES = 8;
/** Two causes share the colour of communication. As on a run's page, the waiting is striped. */
const STRIPED = 'imbalance';

const plotted = isScaling ? runs.slice().sort((a, b) => a.ranks - b.ranks) : runs;
const idealName = isScaling ? 'ideal' : 'run 1';

/**
 * A chart with a place for each run.
 * @param {string} label
 * @param {number} most
 * @param {(value: number) => string} unit
 */
function runChart(label, most, unit) {
  const chart = new Chart(label, PLOT_HEIGHT, [0, most], unit);
  const xs = plotted.map((_, i) => chart.x((i + 0.5) / plotted.length));
  const stride = Math.ceil(plotted.length / MOST_NAMES);
  plotted.forEach((run, i) => {
    if (i % stride === 0) chart.write('middle', xs[i], chart.bottom + 18, runName(run));
  });
  return { chart, xs, width: Math.min((0.5 * chart.width) / plotted.length, WIDEST_BAR) };
}

/**
 * Stacks the parts from `base`: upwards, or downwards if they are negative.
 * @param {Chart} chart
 * @param {{ x: number, width: number, base: number }} place
 * @param {ComparedRun} run
 * @param {Part[]} parts
 */
function stackParts(chart, { x, width, base }, run, parts, unit = seconds) {
  let level = base;
  for (const { key, label, colour, time } of parts) {
    const [y, end] = [chart.y(level), chart.y(level + time)].sort((a, b) => a - b);
    const box = { x, y, width, height: end - y };
    const part = chart.add('rect', { ...box, fill: `var(--${colour})`, 'data-part': key });
    if (key === STRIPED) chart.add('rect', { ...box, class: 'striped' });
    explainOnHover(part, () => ({ title: runName(run), rows: [[label, unit(time)]] }));
    level += time;
  }
}

/**
 * @param {Chart} chart
 * @param {number[]} xs
 * @param {string} style
 * @param {(run: ComparedRun) => number} value
 */
function joinRuns(chart, xs, style, value) {
  const points = plotted.map((run, i) => `${xs[i]} ${chart.y(value(run))}`);
  chart.add('path', { class: style, d: `M${points.join('L')}` });
  if (style !== 'measured') return;
  plotted.forEach((run, i) => chart.add('circle', { cx: xs[i], cy: chart.y(value(run)), r: 4.5 }));
}

/**
 * @param {ComparedRun} run
 * @param {1 | -1} sign
 */
function lossesOf(run, sign) {
  const parts = causes.map((cause) => ({ ...cause, time: run.lost_s[cause.key] }));
  return parts.filter(({ time }) => sign * time > 0);
}

/** @param {ComparedRun} run */
function peakOf(run) {
  return run.ideal_s + sum(lossesOf(run, 1).map(({ time }) => time));
}

/** @param {import('../dom.js').Child[]} entries */
function legend(...entries) {
  return html('div', { class: 'legend' }, ...entries);
}

export function lossPlot() {
  const title = `Measured against ${isScaling ? 'ideal time' : 'run 1'}`;
  const { chart, xs, width } = runChart(title, largest(runs.map(peakOf)), seconds);
  const tile = { width: 5, height: 5, patternUnits: 'userSpaceOnUse' };
  const stripes = chart.add('pattern', { id: 'stripes', ...tile, patternTransform: 'rotate(45)' });
  stripes.append(chart.add('rect', { width: 2, height: 5, fill: '#ffffff80' }));
  plotted.forEach((run, i) => {
    const x = xs[i] - width / 2;
    const ideal = { key: 'ideal', label: idealName, colour: 'phase' };
    const reached = Math.min(run.ideal_s, run.wall_s);
    stackParts(chart, { x, width, base: 0 }, run, [{ ...ideal, time: reached }],
      () => seconds(run.ideal_s));
    const y = chart.y(run.ideal_s);
    chart.add('rect', { class: 'saved', x, y, width, height: chart.y(reached) - y });
    stackParts(chart, { x, width, base: run.ideal_s }, run, lossesOf(run, 1), signedSeconds);
    const beside = { x: x + width + 2, width: width / 3, base: peakOf(run) };
    stackParts(chart, beside, run, lossesOf(run, -1), signedSeconds);
  });
  if (isScaling) joinRuns(chart, xs, 'dashed', (run) => run.ideal_s);
  joinRuns(chart, xs, 'measured', (run) => run.wall_s);
  plotted.forEach((run, i) => {
    chart.write('middle', xs[i], chart.y(run.wall_s) - 9, seconds(run.wall_s), 'strong');
  });
  const entries = causes.map(({ key, colour, label }) => {
    return swatch(key === STRIPED ? 'waiting' : colour, label);
  });
  const saves = runs.some((run) => peakOf(run) > 1.01 * run.wall_s);
  return card('losses', [title, saves && 'what a run saves hangs beside its bar'], chart.element,
    legend('\u25cf measured', swatch('phase', idealName), ...entries));
}

export function speedUpPlot() {
  /** @param {ComparedRun} run */
  const idealOf = (run) => runs[0].wall_s / run.ideal_s;
  const most = largest(runs.flatMap((run) => [run.speedup, idealOf(run)]));
  const { chart, xs } = runChart('Speed-up', most, (factor) => `${grouped(factor)}\u00d7`);
  joinRuns(chart, xs, 'dashed', idealOf);
  joinRuns(chart, xs, 'measured', (run) => run.speedup);
  plotted.forEach((run, i) => {
    chart.write('middle', xs[i], chart.y(run.speedup) + 19, times(run.speedup), 'strong');
  });
  return card('speed-up', ['Speed-up', `over ${runName(runs[0])}`], chart.element,
    legend(html('span', {}, '\u25cf measured'), html('span', {}, '- - ideal')));
}

export function statePlot() {
  const states = words.states
    .filter(({ key }) => runs.some((run) => run.time_s[key] > 0))
    .sort((a, b) => a.headline - b.headline);
  const most = largest(runs.map((run) => run.wall_s));
  const { chart, xs, width } = runChart('Time by state', most, seconds);
  plotted.forEach((run, i) => {
    const parts = states.map((state) => {
      return { ...state, colour: state.key, time: run.time_s[state.key] };
    });
    stackParts(chart, { x: xs[i] - width / 2, width, base: 0 }, run, parts);
  });
  return card('states', ['Time by state', 'mean over ranks'], chart.element,
    legend(...states.map(({ key, label }) => swatch(key, label))));
}
