// Paints the ranks' rows. Only those on the screen are painted, so their number costs nothing.
import { paintArrows } from './arrows.js';
import { FONT, Plot, palette } from './canvas.js';
import { describeSpan, describeStretch, rankName } from './describe.js';
import { html, printable } from '../dom.js';
import { addStates, factOf, gapsOf, groups } from './events.js';
import { CHANNELS, Cells, countBelow } from './lane.js';
import { page } from '../run/run.js';
import { clamp } from '../units.js';
import { GUTTER, openRank, repaint, rowShowing, timeAt, timesOf, view, xOf } from './view.js';

/** @typedef {import('./view.js').Row} Row */
/** @typedef {import('./lane.js').Lane} Lane */

/** In pixels: a wider span is a box of its own, and a yet wider one has its name in it. */
const LEAST_BOX = 3;
const LEAST_NAMED = 28;
const POINTER_REACH = 3;
const DARK_STATES = ['io', 'communication'];

export const rowPlot = new Plot('rows', 'The calls, kernels and phases of each rank, over time');
const sheet = html('div', {}, rowPlot.element);
export const scroller = html('div', { class: 'scroller', tabindex: -1 }, sheet);

function fitSheet() {
  const { top, height } = view.rows[view.rows.length - 1];
  sheet.style.height = `${top + height + 4}px`;
}

/** @param {number} state */
function inkOn(state) {
  if (state === CHANNELS - 1) return palette.text;
  return DARK_STATES.includes(page.states[state].key) ? '#ffffff' : '#101418';
}

/**
 * @param {Lane} lane
 * @param {number} index
 * @returns {[number, number]} left and width
 */
function extentOf(lane, index) {
  const [left, right] = timesOf({ lane, index }).map((ns) => clamp(xOf(ns), -2, view.width + 2));
  return [left, right - left];
}

/**
 * @param {Lane} lane
 * @param {number} index
 * @param {Row} row
 */
function paintBox(lane, index, { top, height }) {
  const [left, width] = extentOf(lane, index);
  const state = lane.spans.states[index];
  const seam = lane.kind === 'band' ? 0 : 0.75;
  rowPlot.box(palette.states[state], left, top, width - seam, height);
  if (width < LEAST_NAMED) return;
  const { name, tag } = factOf(lane.spans.facts[index]);
  const label = printable(lane.kind === 'phases' && tag >= 0 ? `${name} ${tag}` : name);
  rowPlot.write(inkOn(state), label, Math.max(left, 0) + 4, top + height / 2 + 0.5, width - 8);
}

/**
 * The spans of a band that are wide enough for a name.
 * @param {Lane} band
 */
function widePieces(band) {
  /** @type {number[]} */
  const found = [];
  for (let x = 0; x < view.width; x += LEAST_NAMED) {
    const index = band.nearest(timeAt(x), 0);
    const isNew = index >= 0 && index !== found[found.length - 1];
    if (isNew && extentOf(band, index)[1] >= LEAST_NAMED) found.push(index);
  }
  return found;
}

/**
 * Where spans stand apart, each is a full stroke. Where they crowd, height is the share of time.
 * @param {Lane} lane
 */
function isSparse({ spans }) {
  return countBelow(spans.starts, view.to) - countBelow(spans.ends, view.from) < view.width / 10;
}

/**
 * @param {Row[]} rows
 * @param {boolean} areMatches which must show however short they are
 */
function paintSpans(rows, areMatches) {
  rowPlot.clearPixels();
  const boxes = rows.map((row) => {
    const { lane, top, height } = row;
    const cells = new Cells(view.from, view.to, view.width);
    const isBand = lane.kind === 'band' && !areMatches;
    if (isBand) addStates(lane.rank, cells);
    const wide = isBand ? widePieces(lane) : lane.addTo(cells, LEAST_BOX);
    const least = areMatches || isSparse(lane) ? height : 3;
    rowPlot.stack(cells, top, height, isBand ? 0 : least);
    return wide;
  });
  rowPlot.showPixels();
  rows.forEach((row, i) => boxes[i].forEach((index) => paintBox(row.lane, index, row)));
}

/**
 * Veils the lanes, and paints their matches again. An open rank's band stays, as their context.
 * @param {Row[]} rows
 * @param {Map<Lane, Lane>} matches
 */
function paintMatches(rows, matches) {
  /** @type {Row[]} */
  const matched = [];
  rowPlot.context.globalAlpha = 0.55;
  for (const row of rows) {
    const { band, lanes } = groups[row.lane.rank];
    const isOpen = view.isOpen[row.lane.rank];
    if (row.lane === band && isOpen && !matches.has(band)) continue;
    rowPlot.box(palette.surface, 0, row.top, view.width, row.height);
    for (const lane of isOpen ? [row.lane] : [band, ...lanes]) {
      const found = matches.get(lane);
      if (found) matched.push({ ...row, lane: found });
    }
  }
  rowPlot.context.globalAlpha = 1;
  paintSpans(matched, true);
}

/**
 * Shades the stretches in which an empty lane does not mean that nothing happened.
 * @param {Row[]} rows
 */
function shadeGaps(rows) {
  for (const { lane, top, height } of rows) {
    for (const gap of gapsOf[lane.rank]) {
      const [left, right] = gap.map((time) => clamp(xOf(time), 0, view.width));
      rowPlot.box(palette.sunken, left, top, right - left, height + 2);
    }
  }
}

/**
 * @param {import('./view.js').Span | null} span
 * @param {number} lineWidth
 */
function outline(span, lineWidth) {
  if (!span) return;
  const { top, height } = rowShowing(span.lane);
  const [left, width] = extentOf(span.lane, span.index);
  Object.assign(rowPlot.context, { strokeStyle: palette.text, lineWidth });
  rowPlot.context.strokeRect(left, top - scroller.scrollTop, Math.max(width, 1), height);
}

/** @param {Row[]} rows */
function paintNames(rows) {
  rowPlot.context.clearRect(-GUTTER, 0, GUTTER, rowPlot.height);
  rows.forEach(({ lane, top, height }, i) => {
    const y = top + height / 2 + 0.5;
    const isBand = lane.kind === 'band';
    if (lane === view.cursor) rowPlot.box(palette.accent, -GUTTER, top, 3, height);
    rowPlot.context.font = isBand ? `bold ${FONT}` : FONT;
    if (isBand) {
      const { rank } = lane;
      const handle = !groups[rank].lanes.length ? '' : view.isOpen[rank] ? '\u25be' : '\u25b8';
      const remark = rank === page.slowest && groups.length > 1 ? ' (slowest)' : '';
      rowPlot.write(palette.faint, handle, 7 - GUTTER, y);
      rowPlot.write(palette.text, rankName(rank) + remark, 20 - GUTTER, y, GUTTER - 24);
    } else if (!i || rows[i - 1].lane.name !== lane.name) {
      rowPlot.write(palette.faint, printable(lane.name), 20 - GUTTER, y, GUTTER - 24);
    }
  });
  rowPlot.context.font = FONT;
}

/** The rows on the screen, with their places on it. */
export function rowsOnScreen() {
  const { scrollTop, clientHeight } = scroller;
  return view.rows
    .filter(({ top, height }) => top + height > scrollTop && top < scrollTop + clientHeight)
    .map((row) => ({ ...row, top: row.top - Math.round(scrollTop) }));
}

/**
 * Returns how many message arrows it drew, or null if there are too many to draw.
 * @param {number[]} gridTimes
 */
export function paintRows(gridTimes) {
  fitSheet();
  const rows = rowsOnScreen();
  rowPlot.clear(scroller.clientHeight);
  if (!rows.length) return 0;
  shadeGaps(rows);
  for (const time of gridTimes) {
    rowPlot.box(palette.line, Math.round(xOf(time)), 0, 1, rowPlot.height);
  }
  paintSpans(rows, false);
  if (view.matches) paintMatches(rows, view.matches);
  const messages = paintArrows(rowPlot, rows, scroller.scrollTop);
  outline(view.hovered, 1);
  outline(view.chosen, 2);
  paintNames(rows);
  return messages;
}

/** @param {MouseEvent} event */
export function pointedAt(event) {
  const { x, y } = rowPlot.locate(event);
  const row = rowsOnScreen().find(({ top, height }) => y >= top && y < top + height + 2);
  if (!row) return { x, lane: null, span: null };
  const { lane } = row;
  const reach = lane.kind === 'band' ? 0 : timeAt(POINTER_REACH) - view.from;
  const index = x < 0 ? -1 : lane.nearest(timeAt(x), reach);
  const isLost = lane.kind === 'band' && index >= 0 && extentOf(lane, index)[1] < LEAST_BOX;
  return { x, lane, span: index < 0 || isLost ? null : { lane, index } };
}

/** @param {MouseEvent} event */
export function describeRow(event) {
  const { x, lane, span } = pointedAt(event);
  if (span) return describeSpan(span);
  if (!lane || lane.kind !== 'band') return null;
  if (x < 0) return describeStretch(lane.rank, view.from, view.to);
  return describeStretch(lane.rank, timeAt(x - POINTER_REACH), timeAt(x + POINTER_REACH));
}

/**
 * Opens the lane's rank if need be, and scrolls to the lane, with its band if both fit.
 * @param {Lane} lane
 */
export function revealLane(lane) {
  const { band, lanes } = groups[lane.rank];
  if (lane !== band && !view.isOpen[lane.rank]) openRank(lane.rank, true);
  fitSheet();
  /** @param {Row} row */
  const scrollEndingAt = (row) => row.top + row.height + 4 - scroller.clientHeight;
  const last = rowShowing(lanes[lanes.length - 1] || band);
  const withLast = Math.max(scroller.scrollTop, scrollEndingAt(last));
  const wanted = Math.min(withLast, rowShowing(band).top - 3);
  scroller.scrollTop = Math.max(wanted, scrollEndingAt(rowShowing(lane)));
  view.cursor = lane;
  repaint();
}
