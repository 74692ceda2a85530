// A table that sorts by any column.
import { button, fill, html } from './dom.js';
import { grouped } from './units.js';

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(value: number) => string} [unit] makes it a column of numbers
 * @property {(row: Row) => import('./dom.js').Child} [show] where the cell is more than its value
 * @property {boolean} [sortsFirst]
 */

/**
 * @template Row
 * @typedef {(compare: (a: Row, b: Row) => number) => Row[]} Arrange
 */

const FIRST_ROWS = 12;
const MORE_ROWS = 500;
const collator = new Intl.Collator('en', { numeric: true });

/** @template Row */
export class Table {
  /**
   * @param {Column<Row>[]} columns
   * @param {Row[] | Arrange<Row>} rows a tree gives a function, as it only sorts siblings
   */
  constructor(columns, rows, limit = FIRST_ROWS) {
    this.columns = columns;
    /** @type {Arrange<Row>} */
    this.arrange = Array.isArray(rows) ? (compare) => rows.slice().sort(compare) : rows;
    this.limit = limit;
    this.sorted = columns.find((column) => column.sortsFirst) || columns[0];
    this.descends = Boolean(this.sorted.unit);
    this.headings = columns.map((column) => {
      const sorter = button({}, () => this.sortBy(column), column.title);
      return html('th', { scope: 'col', class: column.unit ? 'number' : 'text' }, sorter);
    });
    this.body = html('tbody');
    this.more = button({ class: 'more' }, () => this.lengthen());
    const table = html('table', {}, html('thead', {}, html('tr', {}, ...this.headings)), this.body);
    this.element = html('div', { class: 'table' }, table, this.more);
    this.refresh();
  }

  /** @param {Column<Row>} column */
  sortBy(column) {
    this.descends = column === this.sorted ? !this.descends : Boolean(column.unit);
    this.sorted = column;
    this.refresh();
  }

  lengthen() {
    this.limit += MORE_ROWS;
    this.refresh();
  }

  /**
   * @param {Row} first
   * @param {Row} second
   */
  compare(first, second) {
    const [a, b] = [this.sorted.value(first), this.sorted.value(second)];
    const order = typeof a === 'number' ? a - Number(b) : collator.compare(a, String(b));
    return this.descends ? -order : order;
  }

  /**
   * @param {Row} row
   * @param {Column<Row>} column
   */
  cell(row, { value, unit, show }) {
    const plain = value(row);
    if (!unit) return html('td', { class: 'text' }, show ? show(row) : String(plain));
    const figure = plain ? unit(Number(plain)) : '\u2013';
    return html('td', { class: 'number' }, show ? show(row) : figure);
  }

  refresh() {
    const rows = this.arrange((a, b) => this.compare(a, b));
    const shown = rows.slice(0, this.limit);
    fill(this.body, ...shown.map((row) => {
      return html('tr', {}, ...this.columns.map((column) => this.cell(row, column)));
    }));
    const order = this.descends ? 'descending' : 'ascending';
    this.headings.forEach((heading, i) => {
      heading.setAttribute('aria-sort', this.columns[i] === this.sorted ? order : 'none');
    });
    this.more.hidden = shown.length === rows.length;
    fill(this.more, `Show more (${grouped(rows.length - shown.length)} left)`);
  }
}
