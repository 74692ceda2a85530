// What the timeline shows: the stretch of time, the rows, and the chosen span.
import { groups } from './events.js';
import { page, runFrom, runTo } from '../run/run.js';
import { clamp } from '../units.js';

/** @typedef {import('./lane.js').Lane} Lane */
/** @typedef {{ lane: Lane, index: number }} Span */
/** @typedef {{ lane: Lane, top: number, height: number }} Row */

/** Room for the rows' names, left of the plot. */
export const GUTTER = 168;
const SHORTEST_NS = 50;
const BAND_HEIGHT = 30;
const LANE_HEIGHT = 19;
const RANK_GAP = 6;
const MOST_OPEN_RANKS = 4;

export const view = {
  from: runFrom,
  to: runTo,
  /** Of the plot, in CSS pixels. */
  width: 1,
  /** @type {Row[]} */
  rows: [],
  /** @type {Map<Lane, Row>} */
  rowOf: new Map(),
  isOpen: groups.map((_, rank) => groups.length <= MOST_OPEN_RANKS || rank === page.slowest),
  /** @type {Lane | null} The row that the keys act on. */
  cursor: null,
  /** @type {Span | null} */
  chosen: null,
  /** @type {Span | null} */
  hovered: null,
  /** @type {Map<Lane, Lane> | null} Each lane's spans that match the search or finding. */
  matches: null,
};

/** @type {(() => void)[]} */
const painters = [];
let isPaintDue = false;

/** @param {() => void} painter */
export function onRepaint(painter) {
  painters.push(painter);
}

/** However often it is called, the timeline is painted once in the next frame. */
export function repaint() {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    painters.forEach((painter) => painter());
  });
}

/** @param {number} time */
export function xOf(time) {
  return ((time - view.from) / (view.to - view.from)) * view.width;
}

/** @param {number} x from the left of the plot */
export function timeAt(x) {
  return view.from + (x / view.width) * (view.to - view.from);
}

/**
 * @param {number} from
 * @param {number} to
 */
export function showRange(from, to) {
  const length = Math.min(Math.max(to - from, SHORTEST_NS), runTo - runFrom);
  view.from = clamp((from + to - length) / 2, runFrom, runTo - length);
  view.to = view.from + length;
  repaint();
}

/**
 * @param {number} factor of the length shown
 * @param {number} still the time that stays where it is
 */
export function zoom(factor, still = (view.from + view.to) / 2) {
  const limited = Math.max(factor, SHORTEST_NS / (view.to - view.from));
  showRange(still - (still - view.from) * limited, still + (view.to - still) * limited);
}

/** @param {number} share of the length shown */
export function pan(share) {
  const shift = share * (view.to - view.from);
  showRange(view.from + shift, view.to + shift);
}

/** @param {Span} span */
export function timesOf({ lane, index }) {
  return [lane.spans.starts[index], lane.spans.ends[index]];
}

/**
 * @param {Span} span
 * @param {number} margin on each side, in lengths of the span
 */
export function zoomTo(span, margin) {
  const [start, end] = timesOf(span);
  showRange(start - margin * (end - start), end + margin * (end - start));
}

function layOutRows() {
  let top = -RANK_GAP / 2;
  view.rows = [];
  groups.forEach(({ band, lanes }, rank) => {
    top += RANK_GAP;
    for (const lane of view.isOpen[rank] ? [band, ...lanes] : [band]) {
      const height = lane === band ? BAND_HEIGHT : LANE_HEIGHT;
      view.rows.push({ lane, top, height: height - 2 });
      top += height;
    }
  });
  view.rowOf = new Map(view.rows.map((row) => [row.lane, row]));
}

/**
 * @param {number} rank
 * @param {boolean} isOpen
 */
export function openRank(rank, isOpen) {
  view.isOpen[rank] = isOpen;
  if (!isOpen && view.cursor && view.cursor.rank === rank) view.cursor = groups[rank].band;
  layOutRows();
  repaint();
}

/**
 * A closed rank's lanes are all in the row of its band.
 * @param {Lane} lane
 */
export function rowShowing(lane) {
  return /** @type {Row} */ (view.rowOf.get(lane) || view.rowOf.get(groups[lane.rank].band));
}

layOutRows();
