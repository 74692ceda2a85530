// The frame of a chart with a scale at its left.
import { svg } from './dom.js';
import { ticks } from './units.js';

export class Chart {
  /**
   * @param {string} label
   * @param {number} height
   * @param {[number, number]} range of the scale, which is widened to whole ticks
   * @param {(value: number) => string} unit
   */
  constructor(label, height, [least, most], unit) {
    this.left = 62;
    this.width = 540;
    this.top = 22;
    this.bottom = height - 40;
    const { step } = ticks(least, most, 5);
    this.least = Math.floor(least / step) * step;
    this.most = Math.max(Math.ceil(most / step) * step, this.least + step);
    const viewBox = `0 0 ${this.left + this.width + 18} ${height}`;
    this.element = svg('svg', { class: 'chart', viewBox, role: 'img', 'aria-label': label });
    for (let i = Math.round(this.least / step); i <= Math.round(this.most / step); i++) {
      this.rule(i ? 'grid' : 'base', i * step);
      this.write('end', this.left - 8, this.y(i * step) + 4, unit(i * step));
    }
  }

  /** @param {number} share of the way across */
  x(share) {
    return this.left + share * this.width;
  }

  /** @param {number} value */
  y(value) {
    const share = (value - this.least) / (this.most - this.least);
    return this.bottom - share * (this.bottom - this.top);
  }

  /**
   * @param {keyof SVGElementTagNameMap} tag
   * @param {import('./dom.js').Attributes} attributes
   * @param {string[]} text
   */
  add(tag, attributes, ...text) {
    return this.element.appendChild(svg(tag, attributes, ...text));
  }

  /**
   * A line across the chart.
   * @param {string} style a class
   * @param {number} value
   */
  rule(style, value) {
    this.add('path', { class: style, d: `M${this.left} ${this.y(value)}h${this.width}` });
  }

  /**
   * @param {'start' | 'middle' | 'end'} anchor
   * @param {number} x
   * @param {number} y
   * @param {string} text
   */
  write(anchor, x, y, text, style = '') {
    this.add('text', { x, y, 'text-anchor': anchor, class: style }, text);
  }

  /**
   * How far across the pointer is, from 0 to 1.
   * @param {MouseEvent} event
   */
  shareAt({ clientX }) {
    const { left, width } = this.element.getBoundingClientRect();
    const x = ((clientX - left) / width) * this.element.viewBox.baseVal.width;
    return (x - this.left) / this.width;
  }
}
