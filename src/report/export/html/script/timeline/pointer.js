// The mouse, pen and finger on the timeline.
import { html } from '../dom.js';
import { axisPlot, describeHeat, heatPlot, heatRankAt, mapPlot, mapTimeAt } from './overview.js';
import { describeRow, pointedAt, rowPlot } from './rows.js';
import { showRank } from './search.js';
import { explainOnHover, hideTooltip } from '../tooltip.js';
import { clamp } from '../units.js';
import { GUTTER, openRank, pan, repaint, showRange, timeAt, view, zoom, zoomTo } from './view.js';

/** @typedef {import('./canvas.js').Plot} Plot */

/** In pixels. A shorter drag is a click. */
const LEAST_DRAG = 4;

const brush = html('div', { class: 'brush', hidden: '' });

/**
 * @param {Plot} plot
 * @param {{ pans: boolean, timeOf: (x: number) => number, click: (event: MouseEvent) => void }} how
 */
function handleDrags(plot, { pans, timeOf, click }) {
  /** @type {{ first: number, last: number, selects: boolean } | null} */
  let drag = null;
  /** @type {(event: MouseEvent, first: number) => number[]} */
  const extent = (event, first) => {
    return [first, plot.locate(event).x].map((x) => clamp(x, 0, view.width)).sort((a, b) => a - b);
  };
  let hasMoved = false;
  plot.element.addEventListener('pointerdown', (event) => {
    if (event.button) return;
    const { x } = plot.locate(event);
    drag = { first: x, last: x, selects: event.shiftKey || !pans };
    hasMoved = false;
    plot.element.setPointerCapture(event.pointerId);
  });
  plot.element.addEventListener('pointermove', (event) => {
    const { x } = plot.locate(event);
    if (!drag || !(hasMoved || Math.abs(x - drag.first) >= LEAST_DRAG)) return;
    hasMoved = true;
    const [left, right] = extent(event, drag.first);
    brush.hidden = !drag.selects;
    Object.assign(brush.style, { left: `${GUTTER + left}px`, width: `${right - left}px` });
    if (!drag.selects) pan((drag.last - x) / view.width);
    drag.last = x;
  });
  plot.element.addEventListener('pointerup', (event) => {
    if (!drag) return;
    const [left, right] = extent(event, drag.first);
    if (!hasMoved) click(event);
    else if (drag.selects && right > left) showRange(timeOf(left), timeOf(right));
  });
  plot.element.addEventListener('lostpointercapture', () => {
    drag = null;
    brush.hidden = true;
  });
}

/** @param {MouseEvent} event */
function clickRow(event) {
  const { x, lane, span } = pointedAt(event);
  view.cursor = lane;
  if (x >= 0) view.chosen = span;
  else if (lane && lane.kind === 'band') openRank(lane.rank, !view.isOpen[lane.rank]);
  repaint();
}

/** @param {MouseEvent} event */
function clickMap(event) {
  const middle = mapTimeAt(mapPlot.locate(event).x);
  pan((middle - view.from) / (view.to - view.from) - 0.5);
}

/** @param {import('./view.js').Span | null} span */
function hover(span) {
  const { hovered } = view;
  const isSame = span && hovered && span.lane === hovered.lane && span.index === hovered.index;
  if (isSame || span === hovered) return;
  view.hovered = span;
  repaint();
}

/**
 * Until the reader has clicked in the timeline, the wheel alone goes on scrolling the page.
 * @param {HTMLElement} plots
 * @param {WheelEvent} event
 */
function turnWheel(plots, event) {
  const { x } = axisPlot.locate(event);
  const [across, down] = [event.deltaX, event.deltaY].map((by) => by * (event.deltaMode ? 16 : 1));
  const isInPlot = x >= 0 && x <= view.width;
  if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
    pan((across || down) / view.width);
  } else if (event.ctrlKey || event.metaKey || (isInPlot && plots.matches(':focus-within'))) {
    zoom(Math.exp(clamp(down, -200, 200) / 300), timeAt(clamp(x, 0, view.width)));
  } else {
    return;
  }
  event.preventDefault();
  hideTooltip();
}

/** @param {HTMLElement} plots */
export function bindPointer(plots) {
  plots.append(brush);
  plots.addEventListener('wheel', (event) => turnWheel(plots, event), { passive: false });
  handleDrags(mapPlot, { pans: false, timeOf: mapTimeAt, click: clickMap });
  handleDrags(axisPlot, { pans: false, timeOf: timeAt, click: repaint });
  handleDrags(heatPlot, { pans: true, timeOf: timeAt, click: (at) => showRank(heatRankAt(at)) });
  handleDrags(rowPlot, { pans: true, timeOf: timeAt, click: clickRow });
  explainOnHover(heatPlot.element, describeHeat);
  explainOnHover(rowPlot.element, describeRow);
  rowPlot.element.addEventListener('pointermove', (event) => hover(pointedAt(event).span));
  rowPlot.element.addEventListener('pointerleave', () => hover(null));
  rowPlot.element.addEventListener('dblclick', (event) => {
    const { x, span } = pointedAt(event);
    if (span) zoomTo(span, 0.1);
    else if (x >= 0) zoom(0.25, timeAt(x));
  });
}
