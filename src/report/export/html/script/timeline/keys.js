// The keyboard. One table gives both the bindings and the help.
import { html } from '../dom.js';
import { groups } from './events.js';
import { revealLane } from './rows.js';
import { runFrom, runTo } from '../run/run.js';
import { choose, clearMatches, searchBox, showFinding, stepThroughMatches } from './search.js';
import { switchTheme } from '../theme.js';
import { clamp } from '../units.js';
import { openRank, pan, rowShowing, showRange, timesOf, view, zoom, zoomTo } from './view.js';

function cursorLane() {
  return view.cursor || groups[0].band;
}

/** @param {number} factor */
export function zoomAboutChosen(factor) {
  const [start, end] = view.chosen ? timesOf(view.chosen) : [NaN, NaN];
  const middle = (start + end) / 2;
  zoom(factor, middle > view.from && middle < view.to ? middle : undefined);
}

/** @param {number} rows */
function moveCursor(rows) {
  const at = view.rows.indexOf(rowShowing(cursorLane())) + (view.cursor ? rows : 0);
  revealLane(view.rows[clamp(at, 0, view.rows.length - 1)].lane);
}

/** @param {1 | -1} direction */
function stepAlongLane(direction) {
  const lane = cursorLane();
  const index = view.chosen && view.chosen.lane === lane
    ? clamp(view.chosen.index + direction, 0, lane.count - 1)
    : lane.nearest((view.from + view.to) / 2, Infinity);
  if (index >= 0) choose({ lane, index });
}

function toggleRank() {
  const { rank } = cursorLane();
  openRank(rank, !view.isOpen[rank]);
}

function letGo() {
  view.chosen = null;
  clearMatches();
}

const help = html('dialog', { id: 'help', 'aria-label': 'Keys and mouse' });

export function showHelp() {
  help.showModal();
}

/**
 * Keys with a name longer than a letter act only while the timeline has the focus: elsewhere they
 * scroll the page and press buttons.
 * @type {[string, string, Record<string, (key: string) => void>][]}
 */
const BINDINGS = [
  ['W S, + \u2212', 'zoom in and out',
    { 'w + =': () => zoomAboutChosen(0.5), 's -': () => zoomAboutChosen(2) }],
  ['A D, \u2190 \u2192', 'pan',
    { 'a ArrowLeft': () => pan(-0.2), 'd ArrowRight': () => pan(0.2) }],
  ['0', 'show the whole run', { '0 Home': () => showRange(runFrom, runTo) }],
  ['\u2191 \u2193', 'move between rows',
    { ArrowUp: () => moveCursor(-1), ArrowDown: () => moveCursor(1) }],
  ['Enter', 'open or close the rank', { Enter: toggleRank }],
  [', .', 'choose the previous or next span of the row',
    { ',': () => stepAlongLane(-1), '.': () => stepAlongLane(1) }],
  ['F', 'fit the chosen span', { f: () => view.chosen && zoomTo(view.chosen, 0.1) }],
  ['1 to 9', 'go to a finding', { '1 2 3 4 5 6 7 8 9': (key) => showFinding(Number(key) - 1) }],
  ['/', 'search', { '/': () => searchBox.focus() }],
  ['N P', 'go to the next or previous match',
    { n: () => stepThroughMatches(1), p: () => stepThroughMatches(-1) }],
  ['Esc', 'clear the search and the choice', { Escape: letGo }],
  ['T', 'switch between light and dark', { t: switchTheme }],
  ['?', 'show this', { '?': showHelp }],
  ['Ctrl + wheel', 'zoom; after a click in the timeline, the wheel alone does', {}],
  ['Drag', 'pan; with Shift, or on the map or the axis, zoom to a stretch', {}],
  ['Click', 'choose a span, or open a rank by its name; twice, fit the span', {}],
];

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {Element} */ (event.target);
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.closest('input, select, dialog')) return;
  if (key.length > 1 && key !== 'Escape' && !target.closest('#plots')) return;
  for (const [keys, act] of BINDINGS.flatMap(([, , actions]) => Object.entries(actions))) {
    if (!keys.split(' ').includes(key)) continue;
    event.preventDefault();
    act(key);
  }
}

/** Returns the dialogue that lists them. */
export function bindKeys() {
  document.body.addEventListener('keydown', onKey);
  const entries = BINDINGS.map(([keys, effect]) => {
    return html('div', {}, html('dt', {}, keys), html('dd', {}, effect));
  });
  const close = html('form', { method: 'dialog' }, html('button', {}, 'Close'));
  help.append(html('h2', {}, 'Keys and mouse'), html('dl', {}, ...entries), close);
  return help;
}
