// The comparison that the page shows: `gputrace compare --json`, and the words that go with it.
import { embeddedData } from '../dom.js';
import { counted, seconds } from '../units.js';

/**
 * @typedef {{ time_s: Record<string, number>, lost_s: Record<string, number> }} Figures
 * @typedef {Figures & { path: string[] }} ComparedPhase
 */

/**
 * @typedef {object} RunFields
 * @property {string} folder
 * @property {number} ranks
 * @property {number} wall_s
 * @property {number} ideal_s
 * @property {number} speedup
 * @property {number} efficiency
 * @property {string} wait_method
 * @property {ComparedPhase[]} phases
 * @typedef {Figures & RunFields} ComparedRun
 */

/**
 * @typedef {object} Words
 * @property {string} title
 * @property {string | null} serial
 * @property {{ key: string, label: string, headline: number }[]} states
 * @property {{ key: string, heading: string, label: string, colour: string }[]} causes
 * @property {{ verdict: string, phases: number[] }[]} runs the phases count from 1; 0 is the run
 */

/** @type {[{ kind: string, runs: ComparedRun[], warnings: string[] }, Words]} */
export const [comparison, words] = embeddedData();
export const { runs } = comparison;
export const isScaling = words.serial !== null;

/** The causes that cost or save any run a thousandth of its time. */
export const causes = words.causes
  .filter(({ key }) => runs.some((run) => Math.abs(run.lost_s[key]) >= run.wall_s / 1000))
  .map((cause) => (cause.key === 'extra_work' && !isScaling ? { ...cause, label: 'work' } : cause));

/** @param {ComparedRun} run */
export function runName(run) {
  const isUnique = runs.filter(({ ranks }) => ranks === run.ranks).length === 1;
  const number = `run ${runs.indexOf(run) + 1}`;
  if (!isScaling) return number;
  return counted(run.ranks, 'rank') + (isUnique ? '' : ` (${number})`);
}

/** @param {number} time in seconds */
export function signedSeconds(time) {
  return Math.abs(time) < 1e-9 ? '\u2013' : `${time > 0 ? '+' : ''}${seconds(time)}`;
}

/** @param {number} factor */
export function times(factor) {
  return `${Number(factor).toFixed(2)}\u00d7`;
}
