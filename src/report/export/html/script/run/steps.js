// The time of each step.
import { Chart } from '../chart.js';
import { button, card } from '../dom.js';
import { page } from './run.js';
import { goToTimeline } from '../timeline/search.js';
import { explainOnHover } from '../tooltip.js';
import { clamp, counted, grouped, instant, seconds, ticks } from '../units.js';
import { showRange } from '../timeline/view.js';

const MOST_BARS = 270;

/** @param {number} step an index into the page's steps */
function showStep(step) {
  const [start, time] = [page.steps.start_s[step], page.steps.time_s[step]];
  showRange((start - time / 20) * 1e9, (start + time + time / 20) * 1e9);
  goToTimeline();
}

/** @param {number[]} steps */
function slowestOf(steps) {
  const times = page.steps.time_s;
  return steps.reduce((slowest, step) => (times[step] > times[slowest] ? step : slowest));
}

/** The step that each bar shows. Where steps share a bar, that is the slowest. */
function stepsOfBars() {
  const all = page.steps.time_s.map((_, step) => step);
  const length = Math.min(all.length, MOST_BARS);
  /** @param {number} bar */
  const firstIn = (bar) => Math.floor((bar * all.length) / length);
  return Array.from({ length }, (_, bar) => slowestOf(all.slice(firstIn(bar), firstIn(bar + 1))));
}

/**
 * @param {number[]} bars
 * @param {number} median
 */
function stepChart(bars, median) {
  const { stride, start_s: starts, time_s: times } = page.steps;
  const chart = new Chart('The time of each step', 300, [0, times[slowestOf(bars)]], seconds);
  const width = chart.width / bars.length;
  bars.forEach((step, bar) => {
    const [x, y] = [chart.x((bar + 0.1) / bars.length), chart.y(times[step])];
    chart.add('rect', { class: 'step', x, y, width: 0.8 * width, height: chart.bottom - y });
  });
  chart.rule('dashed', median);
  const count = times.length * stride;
  for (const number of ticks(1, count, Math.min(count - 1, 8)).values) {
    chart.write('middle', chart.x((number - 0.5) / count), chart.bottom + 16, grouped(number));
  }
  chart.write('middle', chart.x(0.5), chart.bottom + 34, 'step (the dashed line is the median)');

  /** @param {MouseEvent} event */
  const stepAt = (event) => {
    return bars[clamp(Math.floor(chart.shareAt(event) * bars.length), 0, bars.length - 1)];
  };
  chart.element.addEventListener('click', (event) => showStep(stepAt(event)));
  explainOnHover(chart.element, (event) => {
    const step = stepAt(event);
    const start = `${instant(starts[step] * 1e9, times[step] * 1e7)} s`;
    const title = `step ${grouped(step * stride + 1)}`;
    return { title, rows: [['duration', seconds(times[step])], ['start', start]] };
  });
  return chart.element;
}

export function stepsSection() {
  const { steps } = page.report;
  if (!steps || !page.steps.time_s.length) return null;
  const bars = stepsOfBars();
  const remark = [
    `${counted(steps.count, 'step')} ${steps.marked ? 'of' : 'in'} `,
    `${steps.path[steps.path.length - 1] || 'main'} on rank `,
    `${steps.rank}: first ${seconds(steps.first_s)}, median ${seconds(steps.median_s)}, `,
    `slowest ${seconds(steps.slowest_s)}`,
    page.steps.stride > 1 ? `; one step in ${page.steps.stride} is kept` : '',
    bars.length < page.steps.time_s.length ? '; a bar is the slowest of its steps' : '',
  ].join('');
  const toSlowest = button({}, () => showStep(slowestOf(bars)), 'Show the slowest');
  return card('steps', ['Steps', remark, toSlowest], stepChart(bars, steps.median_s));
}
