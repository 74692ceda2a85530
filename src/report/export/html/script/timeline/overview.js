// The map of the whole run, the axis, and for many ranks the heat map.
import { Plot, palette } from './canvas.js';
import { describeStretch, rankName } from './describe.js';
import { addStates, columnNs, columns, detail, groups, overview } from './events.js';
import { CHANNELS, Cells } from './lane.js';
import { allTimes, headlineShare, page, runFrom, runTo, statesOf } from '../run/run.js';
import { pixelOf } from '../theme.js';
import { clamp, instant, ticks } from '../units.js';
import { GUTTER, timeAt, view, xOf } from './view.js';

const MAP_HEIGHT = 44;
const AXIS_HEIGHT = 22;
const HEAT_HEIGHT = 256;
const MOST_RANKS_WITHOUT_HEAT = 16;
/** With fewer of the overview's columns in view, the heat map is made from the detail. */
const LEAST_HEAT_CELLS = 160;
const SHADES = 64;

export const mapPlot = new Plot('map', 'The shares of the states in all ranks, over the whole run');
export const axisPlot = new Plot('axis', 'Seconds into the run');
export const heatPlot = new Plot('heat', 'A heat map with a line for each rank');
export const hasHeatMap = groups.length > MOST_RANKS_WITHOUT_HEAT;

/**
 * Sums some ranks' overview.
 * @param {Float32Array} shares a cell for each column from the first
 * @param {number} firstColumn
 * @param {number} count
 * @param {number} firstRank
 * @param {number} lastRank
 */
function sumColumns(shares, firstColumn, count, firstRank, lastRank) {
  for (let rank = firstRank; rank <= lastRank; rank++) {
    const at = (rank * columns + firstColumn) * CHANNELS;
    for (let i = 0; i < count * CHANNELS; i++) shares[i] += overview[at + i] / 255;
  }
}

const allColumns = new Float32Array(columns * CHANNELS);
sumColumns(allColumns, 0, columns, 0, groups.length - 1);

/** @param {number} x */
export function mapTimeAt(x) {
  return runFrom + (x / view.width) * (runTo - runFrom);
}

export function paintMap() {
  const cells = new Cells(0, columns, view.width);
  allColumns.forEach((share, at) => {
    const column = Math.floor(at / CHANNELS);
    if (share) cells.add(column, column + 1, at % CHANNELS, share / groups.length);
  });
  mapPlot.clear(MAP_HEIGHT);
  mapPlot.clearPixels();
  mapPlot.stack(cells, 0, MAP_HEIGHT - 4, 0);
  mapPlot.showPixels();
  mapPlot.write(palette.faint, 'all ranks, whole run', 20 - GUTTER, MAP_HEIGHT / 2 - 2);

  const [from, to, detailFrom, detailTo] = [view.from, view.to, detail.from, detail.to]
    .map((time) => ((time - runFrom) / (runTo - runFrom)) * view.width);
  if (detail.events < detail.run_events) {
    mapPlot.box(palette.accent, detailFrom, MAP_HEIGHT - 3, Math.max(detailTo - detailFrom, 2), 3);
  }
  if (to - from > view.width - 1) return;
  mapPlot.box(`${palette.surface}90`, 0, 0, from, MAP_HEIGHT - 4);
  mapPlot.box(`${palette.surface}90`, to, 0, view.width - to, MAP_HEIGHT - 4);
  Object.assign(mapPlot.context, { strokeStyle: palette.text, lineWidth: 1.5 });
  mapPlot.context.strokeRect(from, 1, Math.max(to - from, 1), MAP_HEIGHT - 6);
}

/** Returns the times of its ticks. */
export function paintAxis() {
  const { step, values } = ticks(view.from, view.to, Math.max(view.width / 110, 1));
  axisPlot.clear(AXIS_HEIGHT);
  axisPlot.write(palette.faint, 'seconds', 20 - GUTTER, AXIS_HEIGHT / 2);
  for (const time of values) {
    const x = Math.round(xOf(time));
    axisPlot.box(palette.line, x, 4, 1, AXIS_HEIGHT);
    const label = instant(time, step);
    const fits = x + 4 + axisPlot.context.measureText(label).width <= view.width;
    if (fits) axisPlot.write(palette.faint, label, x + 4, AXIS_HEIGHT / 2);
  }
  return values;
}

/** What the heat map shows the share of: at first, the larger of transfer and communication. */
export const heat = { headline: headlineShare(allTimes, 1) > headlineShare(allTimes, 2) ? 1 : 2 };

/** The name of the heat map's colour. */
export function heatColour() {
  return page.states[statesOf(heat.headline)[0]].key;
}

/** The cells of the heat map, and a function that sums some ranks into them. */
function heatSource() {
  const first = clamp(Math.floor((view.from - runFrom) / columnNs), 0, columns - 1);
  const count = clamp(Math.ceil((view.to - runFrom) / columnNs) - first, 1, columns - first);
  const isCoarse = count >= Math.min(LEAST_HEAT_CELLS, columns / 2);
  const cells = isCoarse
    ? new Cells(runFrom + first * columnNs, runFrom + (first + count) * columnNs, count)
    : new Cells(view.from, view.to, Math.min(2 * LEAST_HEAT_CELLS, columns));
  /** @type {(firstRank: number, lastRank: number) => void} */
  const sumRanks = (firstRank, lastRank) => {
    cells.shares.fill(0);
    if (isCoarse) sumColumns(cells.shares, first, count, firstRank, lastRank);
    else for (let rank = firstRank; rank <= lastRank; rank++) addStates(rank, cells);
  };
  return { cells, sumRanks };
}

/** The slowest rank, and those that a finding singles out. A mean of neighbours would hide them. */
const singledOut = (() => {
  const named = page.report.findings.flatMap(({ ranks }) => (ranks.length <= 4 ? ranks : []));
  const others = page.ranks.flatMap(({ rank }, index) => (named.includes(rank) ? [index] : []));
  return [...others, page.slowest];
})();

function paintHeatCells() {
  const states = statesOf(heat.headline);
  const shades = Uint32Array.from({ length: SHADES + 1 }, (_, shade) => {
    return pixelOf(palette.sunken, palette.states[states[0]], shade / SHADES);
  });
  const { cells, sumRanks } = heatSource();
  const { count, shares } = cells;
  const lines = Math.min(groups.length, HEAT_HEIGHT);
  heatPlot.clearPixels(count, lines);
  /** @type {(line: number, first: number, last: number) => void} */
  const paintLine = (line, first, last) => {
    sumRanks(first, last);
    for (let x = 0; x < count; x++) {
      let share = 0;
      for (let i = 0; i < states.length; i++) share += shares[x * CHANNELS + states[i]];
      const shade = Math.min(Math.round((share / (last - first + 1)) * SHADES), SHADES);
      heatPlot.pixels[line * count + x] = shades[shade];
    }
  };
  /** @param {number} line */
  const firstRankOf = (line) => Math.floor((line * groups.length) / lines);
  for (let line = 0; line < lines; line++) {
    paintLine(line, firstRankOf(line), firstRankOf(line + 1) - 1);
  }
  for (const rank of groups.length > HEAT_HEIGHT / 2 ? singledOut : []) {
    const line = clamp(Math.floor((rank * lines) / groups.length), 1, lines - 2);
    for (const beside of [-1, 0, 1]) paintLine(line + beside, rank, rank);
  }
  heatPlot.showPixels(xOf(cells.from), xOf(cells.to) - xOf(cells.from));
}

/** @param {number} rank */
function heatY(rank) {
  return (rank / groups.length) * HEAT_HEIGHT;
}

/**
 * Names the slowest rank, a few others, and with a bar those whose rows are on the screen.
 * @param {number[]} shown
 */
function paintHeatNames(shown) {
  heatPlot.context.clearRect(-GUTTER, 0, GUTTER, HEAT_HEIGHT);
  const slowestY = heatY(page.slowest + 0.5);
  for (const rank of ticks(0, groups.length - 1, 6).values) {
    const y = clamp(heatY(rank + 0.5), 6, HEAT_HEIGHT - 6);
    if (Math.abs(y - slowestY) > 16) heatPlot.write(palette.faint, rankName(rank), 20 - GUTTER, y);
  }
  const label = `${rankName(page.slowest)} (slowest)`;
  heatPlot.write(palette.text, label, 20 - GUTTER, clamp(slowestY, 6, HEAT_HEIGHT - 6));
  heatPlot.write(palette.text, '\u25b8', -9, slowestY);
  const [top, bottom] = [heatY(Math.min(...shown)), heatY(Math.max(...shown) + 1)];
  heatPlot.box(palette.accent, -GUTTER, top, 3, Math.max(bottom - top, 3));
}

let paintedHeat = '';

/** @param {number[]} shown the ranks whose rows are on the screen */
export function paintHeat(shown) {
  const wanted = [view.from, view.to, view.width, heat.headline, palette.sunken, devicePixelRatio];
  if (wanted.join() !== paintedHeat) {
    paintedHeat = wanted.join();
    heatPlot.clear(HEAT_HEIGHT);
    paintHeatCells();
  }
  paintHeatNames(shown);
}

/** @param {MouseEvent} event */
export function heatRankAt(event) {
  const { y } = heatPlot.locate(event);
  const near = singledOut.filter((rank) => Math.abs(y - heatY(rank + 0.5)) < 2);
  if (near.length) return near[near.length - 1];
  return clamp(Math.floor((y / HEAT_HEIGHT) * groups.length), 0, groups.length - 1);
}

/** @param {MouseEvent} event */
export function describeHeat(event) {
  const { x } = heatPlot.locate(event);
  const [from, to] = x < 0 ? [view.from, view.to] : [timeAt(x - 3), timeAt(x + 3)];
  return describeStretch(heatRankAt(event), from, to);
}
