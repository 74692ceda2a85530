// The one box of details that follows the pointer.
import { byId, fill, html } from './dom.js';
import { clamp } from './units.js';

/** @typedef {{ title: string, rows: [string, string][] }} Details */

/** @param {Details} details */
export function listDetails({ title, rows }) {
  const entries = rows.map(([term, value]) => {
    return html('div', {}, html('dt', {}, term), html('dd', {}, value));
  });
  return [html('strong', {}, title), html('dl', {}, ...entries)];
}

/**
 * @param {MouseEvent} event
 * @param {Details | null} details
 */
function showTooltip({ clientX, clientY }, details) {
  const tooltip = byId('tooltip');
  tooltip.hidden = !details;
  if (!details) return;
  fill(tooltip, ...listDetails(details));
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = clamp(clientX + 14, 0, document.documentElement.clientWidth - width - 4);
  const top = clientY + height + 24 > innerHeight ? clientY - height - 12 : clientY + 18;
  tooltip.style.transform = `translate(${left}px, ${Math.max(top, 0)}px)`;
}

export function hideTooltip() {
  byId('tooltip').hidden = true;
}

/**
 * @param {GlobalEventHandlers} element
 * @param {(event: MouseEvent) => Details | null} describe
 */
export function explainOnHover(element, describe) {
  element.addEventListener('pointermove', (event) => {
    showTooltip(event, event.buttons ? null : describe(event));
  });
  element.addEventListener('pointerleave', hideTooltip);
}

addEventListener('scroll', hideTooltip, true);
