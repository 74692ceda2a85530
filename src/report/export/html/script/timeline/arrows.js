// Arrows between rows: every message while they are few, and those of the span in hand.
import { palette } from './canvas.js';
import { allLanes, flows } from './events.js';
import { rowShowing, timesOf, view, xOf } from './view.js';

/** @typedef {import('./canvas.js').Plot} Plot */

/** More would hide the spans that they join. */
const MOST_ARROWS = 160;
const HEAD = 6;

const isStream = Uint8Array.from(allLanes, (lane) => Number(lane.kind === 'stream'));
const rankOfLane = Uint32Array.from(allLanes, (lane) => lane.rank);

/**
 * The messages in view that have an end on these ranks, or null if they are too many.
 * @param {number} firstRank
 * @param {number} lastRank
 */
function messagesInView(firstRank, lastRank) {
  const { count, fromLanes, toLanes, starts, ends } = flows;
  const { from, to } = view;
  /** @param {number} lane */
  const isShown = (lane) => rankOfLane[lane] >= firstRank && rankOfLane[lane] <= lastRank;
  const found = [];
  for (let i = 0; i < count && found.length <= MOST_ARROWS; i++) {
    if (starts[i] > to || ends[i] < from || isStream[toLanes[i]]) continue;
    if (isShown(fromLanes[i]) || isShown(toLanes[i])) found.push(i);
  }
  return found.length <= MOST_ARROWS ? found : null;
}

/** @param {import('./view.js').Span | null} span */
function flowsOf(span) {
  if (!span) return [];
  const { count, fromLanes, toLanes, starts, ends } = flows;
  const lane = allLanes.indexOf(span.lane);
  const [start, end] = timesOf(span);
  // A launch arrives at the start of its work, and a message by the end of its call.
  const [first, last] = isStream[lane] ? [start, start] : [Math.min(start + 1, end), end];
  const after = Math.max(end, start + 1);
  const found = [];
  for (let i = 0; i < count && found.length < MOST_ARROWS; i++) {
    const leaves = fromLanes[i] === lane && starts[i] >= start && starts[i] < after;
    const arrives = toLanes[i] === lane && ends[i] >= first && ends[i] <= last;
    if (leaves || arrives) found.push(i);
  }
  return found;
}

/**
 * @param {Plot} plot
 * @param {number[]} arrows
 * @param {number} scrolled
 * @param {string} colour
 * @param {number} lineWidth
 */
function strokeArrows({ context }, arrows, scrolled, colour, lineWidth) {
  /** @param {number} lane */
  const yOf = (lane) => {
    const row = rowShowing(allLanes[lane]);
    return row.top + row.height / 2 - scrolled;
  };
  context.beginPath();
  for (const i of arrows) {
    const [x0, y0] = [xOf(flows.starts[i]), yOf(flows.fromLanes[i])];
    const [x1, y1] = [xOf(flows.ends[i]), yOf(flows.toLanes[i])];
    const angle = Math.atan2(y1 - y0, x1 - x0);
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
    for (const side of [-0.4, 0.4]) {
      context.moveTo(x1, y1);
      context.lineTo(x1 - HEAD * Math.cos(angle + side), y1 - HEAD * Math.sin(angle + side));
    }
  }
  Object.assign(context, { strokeStyle: colour, lineWidth });
  context.stroke();
}

/**
 * Returns how many messages it drew, or null if there are too many to draw.
 * @param {Plot} plot
 * @param {import('./view.js').Row[]} rows those on the screen
 * @param {number} scrolled
 */
export function paintArrows(plot, rows, scrolled) {
  const messages = messagesInView(rows[0].lane.rank, rows[rows.length - 1].lane.rank);
  plot.context.globalAlpha = 0.55;
  strokeArrows(plot, messages || [], scrolled, palette.text, 1);
  plot.context.globalAlpha = 1;
  const inHand = [...flowsOf(view.chosen), ...flowsOf(view.hovered)];
  strokeArrows(plot, inHand, scrolled, palette.text, 2);
  return messages && messages.length;
}
