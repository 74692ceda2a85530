// The report's tables.
import { rankName } from '../timeline/describe.js';
import { button, card, fill, html, menu } from '../dom.js';
import { ranksAt } from './matrix.js';
import { headlineShare, page, splitBar } from './run.js';
import { goToTimeline, showName, showRank } from '../timeline/search.js';
import { Table } from '../table.js';
import { bytes, grouped, percent, seconds } from '../units.js';

/** @typedef {import('./types.js').Total} Total */

const TITLES = {
  mpi: 'MPI calls',
  kernels: 'Kernels',
  copies: 'Copies',
  mpi_copies: 'Copies made by MPI',
  migrations: 'Page migrations',
  memsets: 'Memsets',
  cuda: 'CUDA calls',
};

/** @type {[keyof Total, string, (value: number) => string][]} */
const FIGURES = [
  ['calls', 'calls', grouped],
  ['time_s', 'time', seconds],
  ['wait_s', 'waiting', seconds],
  ['bytes', 'bytes', bytes],
  ['bytes_sent', 'sent', bytes],
  ['bytes_received', 'received', bytes],
];

/**
 * @template Row
 * @param {string} id
 * @param {[string, string | null]} heading
 * @param {import('../table.js').Column<Row>[]} columns
 * @param {Row[]} rows
 */
function tableCard(id, heading, columns, rows) {
  const inUse = columns.filter(({ value, show }) => show || rows.some((row) => value(row)));
  return rows.length ? card(id, heading, new Table(inUse, rows).element) : null;
}

/** @param {string} name */
function nameLink(name) {
  return button({ class: 'link', title: name }, () => showName(name), name);
}

/**
 * @param {number} ranks how many the rows are summed over
 * @returns {import('../table.js').Column<Total>[]}
 */
function totalColumns(ranks) {
  /** @param {Total} row */
  const nameOf = (row) => row.name || row.kind || '';
  return [
    { title: 'name', value: nameOf, show: (row) => nameLink(nameOf(row)) },
    ...FIGURES.map(([key, title, unit]) => ({
      title,
      unit,
      value: (/** @type {Total} */ row) => Number(row[key] || 0) / ranks,
      sortsFirst: key === 'time_s',
    })),
    { title: 'each', unit: seconds, value: (row) => (row.calls ? row.time_s / row.calls : 0) },
  ];
}

export function totalsSection() {
  const holder = html('div', { class: 'cards' });
  const withTables = page.ranks.filter((rank) => rank.tables);
  /** @param {number} choice 0 for the mean */
  const show = (choice) => {
    const own = choice ? withTables[choice - 1].tables : null;
    fill(holder, ...Object.entries(TITLES).map(([key, title]) => {
      const rows = (own || page.tables)[key];
      return tableCard(key, [title, null], totalColumns(own ? 1 : page.ranks.length), rows);
    }));
  };
  show(0);
  const choices = ['the mean over ranks', ...withTables.map(({ rank }) => `rank ${rank}`)];
  const hasChoice = page.ranks.length > 1 && holder.hasChildNodes();
  return html('div', { id: 'totals' }, hasChoice && menu('Tables for', choices, show), holder);
}

export function ranksSection() {
  /** @param {number} index */
  const link = (index) => button({ class: 'link' }, () => {
    showRank(index);
    goToTimeline();
  }, rankName(index));
  const { ranks } = page;
  /** @type {import('../table.js').Column<number>[]} */
  const columns = [
    { title: 'rank', value: rankName, show: link },
    { title: 'host', value: (at) => ranks[at].host },
    { title: 'time', unit: seconds, value: (at) => ranks[at].wall_s },
    {
      title: 'split',
      unit: percent,
      value: (at) => headlineShare(ranks[at], 0),
      show: (at) => splitBar(rankName(at), ranks[at], 1),
    },
    { title: 'GPU', unit: seconds, value: (at) => ranks[at].time_s.gpu_compute },
    { title: 'host code', unit: seconds, value: (at) => ranks[at].time_s.host_compute },
    { title: 'transfer', unit: seconds, value: (at) => ranks[at].time_s.transfer },
    { title: 'comm', unit: seconds, value: (at) => ranks[at].time_s.communication },
    { title: '(wait)', unit: seconds, value: (at) => ranks[at].wait_s },
    { title: 'ended', value: (at) => endingOf(ranks[at]) },
  ];
  return tableCard('ranks', ['Ranks', null], columns, ranks.map((_, index) => index));
}

/** @param {import('./types.js').Rank} rank */
function endingOf({ complete, last_call: call }) {
  if (complete) return 'normally';
  return call ? `unfinished, in ${call}` : 'unfinished';
}

/** @param {string} file */
function baseName(file) {
  return file.slice(file.lastIndexOf('/') + 1);
}

export function otherTables() {
  const { hot_lines: hotLines, message_sizes: sizes } = page.report;
  return [
    tableCard('hot-lines', ['Hottest lines', 'sampled; mean over ranks'], [
      { title: 'function', value: (row) => row.function, show: (row) => nameLink(row.function) },
      { title: 'line', value: ({ file, line }) => (file ? `${baseName(file)}:${line}` : '') },
      { title: 'time', unit: seconds, value: (row) => row.time_s, sortsFirst: true },
      { title: 'other threads', unit: seconds, value: (row) => row.other_threads_s },
    ], hotLines),
    tableCard('pairs', ['Messages by pair', null], [
      { title: 'from', value: (cell) => ranksAt(cell.from) },
      { title: 'to', value: (cell) => ranksAt(cell.to) },
      { title: 'messages', unit: grouped, value: (cell) => cell.count },
      { title: 'bytes', unit: bytes, value: (cell) => cell.bytes, sortsFirst: true },
    ], page.matrix.cells),
    tableCard('sizes', ['Messages by size', 'all ranks'], [
      { title: 'size from', unit: bytes, value: (at) => at.least, show: (at) => bytes(at.least) },
      { title: 'messages', unit: grouped, value: (row) => row.count, sortsFirst: true },
      { title: 'bytes', unit: bytes, value: (row) => row.bytes },
    ], sizes),
  ];
}
