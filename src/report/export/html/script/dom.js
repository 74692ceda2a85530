// Builds elements. Text only ever enters the page as text nodes, so no name can become markup.

/** @typedef {Node | string | null | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * Control codes, and codes that reorder the text around them, become "?" as on the terminal.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, '?');
}

/**
 * Replaces the children.
 * @template {Element} T
 * @param {T} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.textContent = '';
  for (const child of children) {
    if (child) parent.append(typeof child === 'string' ? printable(child) : child);
  }
  return parent;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 */
function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, printable(String(value)));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  return fill(withAttributes(element, attributes), ...children);
}

/**
 * @param {Attributes} attributes
 * @param {() => void} act
 * @param {Child[]} children
 */
export function button(attributes, act, ...children) {
  const element = html('button', { type: 'button', ...attributes }, ...children);
  element.addEventListener('click', act);
  return element;
}

/**
 * A labelled menu that reports the index chosen.
 * @param {string} label
 * @param {string[]} choices
 * @param {(index: number) => void} choose
 */
export function menu(label, choices, choose, chosen = 0) {
  const select = html('select', {}, ...choices.map((choice) => html('option', {}, choice)));
  select.selectedIndex = chosen;
  select.addEventListener('change', () => choose(select.selectedIndex));
  return html('label', { class: 'menu' }, label, select);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @param {Child[]} heading the title, a remark, then any controls
 * @param {Child[]} children
 */
export function card(id, [title, remark, ...controls], ...children) {
  const header = html('header', {}, html('h2', {}, title), html('p', {}, remark), ...controls);
  return html('section', { id, class: 'card' }, header, ...children);
}

/**
 * An entry of a legend.
 * @param {string} colour the name of a colour in the style sheet
 * @param {Child[]} children
 */
export function swatch(colour, ...children) {
  const patch = html('i', { style: `background: var(--${colour})` });
  return html('span', { class: 'swatch' }, patch, ...children);
}

/** What the exporter embedded. */
export function embeddedData() {
  return JSON.parse(byId('data').textContent || '');
}
