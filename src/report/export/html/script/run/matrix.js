// Who sends how much to whom.
import { contextOf } from '../timeline/canvas.js';
import { card, fill, html, menu } from '../dom.js';
import { page } from './run.js';
import { colourOf, onThemeChange, pixelOf } from '../theme.js';
import { explainOnHover } from '../tooltip.js';
import { bytes, counted, grouped, largest } from '../units.js';

/** The least that is sent must still differ from nothing. */
const FAINTEST = 0.15;
/** @type {{ name: string, field: 'bytes' | 'count', unit: (value: number) => string }[]} */
const MEASURES = [
  { name: 'bytes', field: 'bytes', unit: bytes },
  { name: 'messages', field: 'count', unit: grouped },
];

const { matrix } = page;
const side = Math.ceil(matrix.ranks / matrix.group);

/** @param {number} at a row or column */
export function ranksAt(at) {
  const [first, last] = [at * matrix.group, Math.min((at + 1) * matrix.group, matrix.ranks) - 1];
  return first === last ? `rank ${first}` : `ranks ${first}-${last}`;
}

/**
 * Returns the largest value.
 * @param {HTMLCanvasElement} canvas
 * @param {'bytes' | 'count'} field
 */
function paintMatrix(canvas, field) {
  const [empty, full] = ['sunken', 'communication'].map(colourOf);
  const most = largest(matrix.cells.map((cell) => cell[field]));
  const image = new ImageData(side, side);
  const pixels = new Uint32Array(image.data.buffer).fill(pixelOf(empty));
  for (const cell of matrix.cells) {
    const share = FAINTEST + (1 - FAINTEST) * (cell[field] / most || 0);
    pixels[cell.from * side + cell.to] = pixelOf(empty, full, share);
  }
  contextOf(canvas).putImageData(image, 0, 0);
  return most;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {MouseEvent} event
 * @returns {import('../tooltip.js').Details}
 */
function describeCell(canvas, { offsetX, offsetY }) {
  const [from, to] = [offsetY, offsetX].map((at) => {
    return Math.min(Math.floor((Math.abs(at) / canvas.clientWidth) * side), side - 1);
  });
  const cell = matrix.cells.find((at) => at.from === from && at.to === to);
  return {
    title: `${ranksAt(from)} \u2192 ${ranksAt(to)}`,
    rows: [['messages', grouped(cell ? cell.count : 0)], ['bytes', bytes(cell ? cell.bytes : 0)]],
  };
}

export function matrixSection() {
  if (!matrix.cells.length) return null;
  const label = 'Senders down, receivers across. The table of pairs has the figures.';
  const canvas = html('canvas', { width: side, height: side, role: 'img', 'aria-label': label });
  const scale = html('span', { class: 'ramp' });
  let [measure] = MEASURES;
  const paint = () => fill(scale, '0', html('i'), measure.unit(paintMatrix(canvas, measure.field)));
  const choice = menu('Show', MEASURES.map(({ name }) => name), (index) => {
    measure = MEASURES[index];
    paint();
  });
  paint();
  onThemeChange(paint);
  explainOnHover(canvas, (event) => describeCell(canvas, event));
  /** @param {string} title */
  const axis = (title) => html('div', { class: `axis ${title}` },
    ...['0', title, String(matrix.ranks - 1)].map((text) => html('span', {}, text)));
  const grouping = matrix.group > 1 ? `; a cell is ${counted(matrix.group, 'rank')} a side` : '';
  return card('matrix', ['Messages', `point to point${grouping}`, choice],
    html('div', { class: 'matrix' }, axis('receiver'), axis('sender'), canvas, scale));
}
