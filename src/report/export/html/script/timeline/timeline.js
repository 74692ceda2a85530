// Puts the timeline's section together.
import { describeSpan } from './describe.js';
import { button, card, fill, html, menu, swatch } from '../dom.js';
import { detail, gapsOf, groups } from './events.js';
import { bindKeys, showHelp, zoomAboutChosen } from './keys.js';
import { axisPlot, hasHeatMap, heat, heatColour, heatPlot, mapPlot } from './overview.js';
import { paintAxis, paintHeat, paintMap } from './overview.js';
import { bindPointer } from './pointer.js';
import { paintRows, rowsOnScreen, scroller } from './rows.js';
import { HEADLINES, page, runFrom, runTo, statesInUse } from '../run/run.js';
import { searchControls } from './search.js';
import { onThemeChange } from '../theme.js';
import { listDetails } from '../tooltip.js';
import { counted, duration, grouped, instant } from '../units.js';
import { GUTTER, onRepaint, repaint, rowShowing, showRange, view } from './view.js';

const range = html('span', { id: 'range' });
const arrowCount = html('span', { id: 'arrows' });
const chosenDetails = html('div', { id: 'chosen', 'aria-live': 'polite' });
/** @type {import('./view.js').Span | null | undefined} */
let described;

/** @param {number | null} messages how many are drawn, or null for too many */
function arrowRemark(messages) {
  if (!page.timeline.shows_messages && page.matrix.cells.length) {
    return 'No message arrows: they need every rank\u2019s whole timeline';
  }
  if (messages === null) return 'Zoom in to see the messages';
  return messages ? `\u2198 ${counted(messages, 'message')}` : '';
}

function paintTimeline() {
  const { from, to, chosen } = view;
  view.width = Math.max(scroller.clientWidth - GUTTER, 1);
  paintMap();
  const messages = paintRows(paintAxis());
  if (hasHeatMap) paintHeat(rowsOnScreen().map(({ lane }) => lane.rank));
  const [first, last] = [from, to].map((time) => instant(time, (to - from) / 200));
  fill(range, `${first} to ${last} s (${duration(to - from)})`);
  fill(arrowCount, arrowRemark(messages));
  if (chosen === described) return;
  described = chosen;
  const hint = 'Click a span to keep its details here. Drag to pan, Ctrl + wheel to zoom.';
  fill(chosenDetails, ...(chosen ? listDetails(describeSpan(chosen)) : [hint]));
}

function zoomControls() {
  /** @type {(label: string, sign: string, act: () => void) => HTMLElement} */
  const control = (label, sign, act) => button({ title: label, 'aria-label': label }, act, sign);
  return html('div', { class: 'controls' },
    control('Zoom out', '\u2212', () => zoomAboutChosen(2)),
    control('Zoom in', '+', () => zoomAboutChosen(0.5)),
    control('Whole run', 'Whole run', () => showRange(runFrom, runTo)),
    control('Keys', 'Keys', showHelp));
}

function heatLegend() {
  const ramp = html('i');
  /** @param {number} headline */
  const showHeadline = (headline) => {
    heat.headline = headline;
    ramp.style.background = `linear-gradient(90deg, var(--sunken), var(--${heatColour()}))`;
    repaint();
  };
  showHeadline(heat.headline);
  return html('div', { class: 'legend heat' },
    menu('Heat map: each rank\u2019s share of', HEADLINES, showHeadline, heat.headline),
    html('span', { class: 'ramp' }, '0%', ramp, '100%'),
    html('span', {}, 'Click a line to open that rank below.'));
}

/** Says so where the page holds less than every event. */
function detailNotice() {
  if (!detail.run_events) {
    return html('p', { class: 'notice' }, 'This run has no events here, only totals, so the ',
      'timeline is coarse. For single calls and kernels, run again with GPUTRACE_MODE=trace.');
  }
  if (detail.events >= detail.run_events) {
    const hasGaps = gapsOf.flat().some(([start, end]) => end - start > (runTo - runFrom) / 100);
    return hasGaps && html('p', { class: 'notice' }, 'The run kept no events where the rows are ',
      'shaded. The bands there are coarse, and come from its totals.');
  }
  const [from, to] = [detail.from, detail.to].map((time) => {
    return instant(time, (detail.to - detail.from) / 200);
  });
  return html('p', { class: 'notice' },
    `To stay small, this page holds ${grouped(detail.events)} of ${grouped(detail.run_events)} `,
    `events: all from ${from} to ${to} s, and elsewhere the overview and the longest. `,
    'For another window, export with --from and --to, or with --ranks. ',
    button({ id: 'show-detail' }, () => showRange(detail.from, detail.to), 'Show the detail'));
}

export function timelineSection() {
  const plots = html('div', {
    id: 'plots',
    tabindex: 0,
    role: 'application',
    'aria-label': 'Timeline. Press the question mark for its keys.',
    class: hasHeatMap ? 'has-heat' : '',
  }, mapPlot.element, axisPlot.element, hasHeatMap && heatPlot.element, scroller);
  const states = statesInUse.map((id) => swatch(page.states[id].key, page.states[id].label));
  bindPointer(plots);
  return card('timeline', ['Timeline', range, searchControls(), zoomControls()],
    detailNotice(), hasHeatMap && heatLegend(), plots,
    html('div', { class: 'legend' }, ...states, arrowCount), chosenDetails, bindKeys());
}

/** Once the section is in the page, and has a size. */
export function startTimeline() {
  onRepaint(paintTimeline);
  onThemeChange(repaint);
  scroller.addEventListener('scroll', repaint);
  new ResizeObserver(repaint).observe(scroller);
  paintTimeline();
  // The slowest rank is the place to start, with a neighbour above it to compare.
  const slowest = rowShowing(groups[page.slowest].band);
  if (hasHeatMap) scroller.scrollTop = slowest.top - slowest.height - 11;
}
