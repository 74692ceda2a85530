// A canvas whose x counts from the left of the plot, with a layer of pixels for dense drawing.
import { html } from '../dom.js';
import { CHANNELS } from './lane.js';
import { page, stateOrder } from '../run/run.js';
import { colourOf, onThemeChange, pixelOf } from '../theme.js';
import { GUTTER, view } from './view.js';

/** @typedef {import('./lane.js').Cells} Cells */

export const FONT = '11px system-ui, sans-serif';
const STACK_ORDER = [...stateOrder, CHANNELS - 1];

function readPalette() {
  const states = [...page.states.map(({ key }) => key), 'phase'].map(colourOf);
  const [text, faint, line, surface, sunken, accent] =
    ['text', 'faint', 'line', 'surface', 'sunken', 'accent'].map(colourOf);
  const pixels = states.map((colour) => pixelOf(colour));
  return { states, pixels, text, faint, line, surface, sunken, accent };
}

export const palette = readPalette();
onThemeChange(() => Object.assign(palette, readPalette()));

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
}

export class Plot {
  /**
   * @param {string} id
   * @param {string} label
   */
  constructor(id, label) {
    this.element = html('canvas', { id, role: 'img', 'aria-label': label });
    this.context = contextOf(this.element);
    this.layer = html('canvas');
    this.image = new ImageData(1, 1);
    this.pixels = new Uint32Array(1);
    this.height = 0;
  }

  /**
   * Starts a painting.
   * @param {number} height
   */
  clear(height) {
    const { element, context } = this;
    const size = [GUTTER + view.width, height];
    const [across, down] = size.map((length) => Math.round(length * devicePixelRatio));
    if (element.width !== across || element.height !== down) {
      Object.assign(element, { width: across, height: down });
      [element.style.width, element.style.height] = size.map((length) => `${length}px`);
    }
    this.height = height;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, GUTTER * devicePixelRatio, 0);
    context.clearRect(-GUTTER, 0, GUTTER + view.width, height);
    Object.assign(context, { font: FONT, textBaseline: 'middle', imageSmoothingEnabled: false });
  }

  /** Starts a layer of pixels, which `showPixels` stretches over the plot. */
  clearPixels(width = view.width, height = this.height) {
    if (this.image.width !== width || this.image.height !== height) {
      Object.assign(this.layer, { width, height });
      this.image = new ImageData(width, height);
      this.pixels = new Uint32Array(this.image.data.buffer);
    }
    this.pixels.fill(0);
  }

  showPixels(left = 0, width = view.width) {
    contextOf(this.layer).putImageData(this.image, 0, 0);
    this.context.drawImage(this.layer, left, 0, width, this.height);
  }

  /**
   * Stacks each cell's states in a column of pixels, so that area is time.
   * @param {Cells} cells
   * @param {number} top
   * @param {number} height
   * @param {number} least the height of a column that is not empty
   */
  stack({ count, shares }, top, height, least) {
    const { pixels } = this;
    const colours = palette.pixels;
    for (let x = 0; x < count; x++) {
      let filled = 0;
      let y = top + height;
      for (let i = 0; i < CHANNELS; i++) {
        const state = STACK_ORDER[i];
        const share = shares[x * CHANNELS + state];
        if (!share) continue;
        filled += share;
        const reach = Math.min(Math.max(Math.round(filled * height), least), height);
        const stop = Math.max(top + height - reach, 0);
        for (y = Math.min(y, this.height); y > stop;) pixels[--y * count + x] = colours[state];
      }
    }
  }

  /**
   * @param {string} colour
   * @param {[number, number, number, number]} rectangle
   */
  box(colour, ...rectangle) {
    this.context.fillStyle = colour;
    this.context.fillRect(...rectangle);
  }

  /**
   * Writes as much of the text as fits in `room`.
   * @param {string} colour
   * @param {string} text
   * @param {number} x
   * @param {number} y
   */
  write(colour, text, x, y, room = Infinity) {
    const { width } = this.context.measureText(text);
    const fitting = Math.floor((text.length * room) / width) - 2;
    if (width > room && fitting < 2) return;
    this.context.fillStyle = colour;
    this.context.fillText(width > room ? `${text.slice(0, fitting)}\u2026` : text, x, y);
  }

  /**
   * Where the pointer is.
   * @param {MouseEvent} event
   */
  locate({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return { x: clientX - left - GUTTER, y: clientY - top };
  }
}
