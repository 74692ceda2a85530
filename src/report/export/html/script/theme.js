// Light and dark. The page follows the system until the reader chooses.
import { button, html } from './dom.js';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');

/** @type {(() => void)[]} */
const themeListeners = [];

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  themeListeners.forEach((listener) => listener());
}

export function switchTheme() {
  setTheme(document.documentElement.dataset.theme !== 'dark');
}

/** @param {() => void} listener for canvases, which the style sheet cannot repaint */
export function onThemeChange(listener) {
  themeListeners.push(listener);
}

/**
 * The top of any page.
 * @param {string} title
 * @param {string} remark
 */
export function masthead(title, remark) {
  return html('header', { class: 'masthead' },
    html('h1', {}, html('span', {}, 'gputrace '), title),
    html('p', {}, remark),
    button({ id: 'theme', title: 'Light or dark' }, switchTheme, '\u25d0 Theme'));
}

/** @param {string} name of a colour in the style sheet, which writes them all as #rrggbb */
export function colourOf(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * A colour on the way from one to another, as an element of an image's Uint32Array.
 * @param {string} from
 * @param {string} to
 */
export function pixelOf(from, to = from, share = 0) {
  const channels = [1, 3, 5].map((at) => {
    const [a, b] = [from, to].map((colour) => parseInt(colour.slice(at, at + 2), 16));
    return a + (b - a) * share;
  });
  return new Uint32Array(Uint8ClampedArray.of(...channels, 255).buffer)[0];
}

prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
