// The phase tree.
import { button, card, html } from '../dom.js';
import { allTimes, headlineShare, page, splitBar, totalOf } from './run.js';
import { showPhase } from '../timeline/search.js';
import { Table } from '../table.js';
import { grouped, percent, seconds } from '../units.js';

/**
 * @typedef {object} Branch
 * @property {number} id
 * @property {import('./types.js').Phase} phase
 * @property {number} depth
 * @property {Branch[]} children
 * @property {boolean} isOpen
 */

/** @typedef {import('../table.js').Column<Branch>} Column */

/** At first the largest phases, start-up aside, are open until so many rows show. */
const OPENING_ROWS = 16;
const LEAST_OPEN_SHARE = 0.05;

function growTree() {
  /** @type {Branch[]} */
  const branches = [];
  page.phases.forEach((phase, id) => {
    const parent = id ? branches[phase.parent] : null;
    branches.push({ id, phase, depth: parent ? parent.depth + 1 : 0, children: [], isOpen: false });
    if (parent && (totalOf(phase) || phase.most_calls)) parent.children.push(branches[id]);
  });
  /** @param {Branch} branch */
  const weight = ({ phase }) => totalOf(phase) - phase.time_s.startup;
  const large = branches.filter((at) => weight(at) >= LEAST_OPEN_SHARE * weight(branches[0]));
  let rows = 1;
  for (const branch of large.sort((a, b) => weight(b) - weight(a))) {
    branch.isOpen = rows < OPENING_ROWS;
    rows += branch.children.length;
  }
  return branches[0];
}

/**
 * @param {Branch} branch
 * @param {(a: Branch, b: Branch) => number} compare
 * @returns {Branch[]}
 */
function openBranches(branch, compare) {
  const children = branch.isOpen ? branch.children.slice().sort(compare) : [];
  return [branch, ...children.flatMap((child) => openBranches(child, compare))];
}

/**
 * @param {Branch} branch
 * @param {() => void} refresh
 */
function branchName(branch, refresh) {
  const { id, phase, depth, children, isOpen } = branch;
  const toggle = () => {
    branch.isOpen = !isOpen;
    refresh();
    /** @type {HTMLElement} */ (document.getElementById(`branch-${id}`)).focus();
  };
  const attributes = { id: `branch-${id}`, 'aria-expanded': `${isOpen}`, 'aria-label': phase.name };
  return html('div', { class: 'branch', style: `padding-left: ${depth * 12}px` },
    children.length ? button(attributes, toggle, isOpen ? '\u25be' : '\u25b8') : html('span'),
    id ? button({ class: 'link', title: phase.name }, () => showPhase(id), phase.name) : phase.name,
    id > 0 && html('small', {}, phase.kind));
}

/**
 * @param {string} title
 * @param {(phase: import('./types.js').Phase) => number} share
 * @returns {Column}
 */
function shareColumn(title, share) {
  return { title, unit: percent, value: ({ phase }) => share(phase) || 0 };
}

export function phasesSection() {
  const root = growTree();
  const ranks = page.ranks.length;
  /** @type {Column[]} */
  const columns = [
    { title: 'phase', value: ({ phase }) => phase.name, show: (at) => branchName(at, refresh) },
    { title: 'time', unit: seconds, value: (at) => totalOf(at.phase) / ranks, sortsFirst: true },
    {
      title: 'share of the run',
      unit: percent,
      value: ({ phase }) => totalOf(phase),
      show: ({ phase }) => splitBar(phase.name, phase, ranks, totalOf(phase) / totalOf(allTimes)),
    },
    shareColumn('GPU', (phase) => phase.time_s.gpu_compute / totalOf(phase)),
    shareColumn('host', (phase) => phase.time_s.host_compute / totalOf(phase)),
    shareColumn('transfer', (phase) => headlineShare(phase, 1)),
    shareColumn('comm', (phase) => headlineShare(phase, 2)),
    shareColumn('(wait)', (phase) => phase.wait_s / totalOf(phase)),
    shareColumn('other', (phase) => headlineShare(phase, 3)),
    { title: 'most on a rank', unit: seconds, value: ({ phase }) => phase.most_s },
    { title: 'calls', unit: grouped, value: ({ phase }) => phase.most_calls },
  ];
  const table = new Table(columns, (compare) => openBranches(root, compare), Infinity);
  function refresh() {
    table.refresh();
  }
  const remark = 'mean over ranks, children included; the host time of functions is sampled';
  return card('phases', ['Phases', remark], table.element);
}
