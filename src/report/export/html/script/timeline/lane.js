// Spans in order of time, none overlapping, and the sums that make drawing them cheap.

/** The seven states, then one for spans that have none, such as phases. */
export const CHANNELS = 8;
const BLOCK = 16;

/**
 * @typedef {object} Spans
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Uint32Array} facts
 * @property {Uint8Array} states
 */

/**
 * @param {number} count
 * @returns {Spans}
 */
export function makeSpans(count) {
  return {
    starts: new Float64Array(count),
    ends: new Float64Array(count),
    facts: new Uint32Array(count),
    states: new Uint8Array(count),
  };
}

/**
 * @param {Spans} spans
 * @param {number[]} indices
 */
function pickSpans(spans, indices) {
  const picked = makeSpans(indices.length);
  indices.forEach((from, to) => {
    picked.starts[to] = spans.starts[from];
    picked.ends[to] = spans.ends[from];
    picked.facts[to] = spans.facts[from];
    picked.states[to] = spans.states[from];
  });
  return picked;
}

/**
 * How many of the ascending values are less than `value`.
 * @param {Float64Array} values
 * @param {number} value
 */
export function countBelow(values, value) {
  let low = 0;
  for (let high = values.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A stretch of time cut into equal cells, with how much of each cell each state fills. */
export class Cells {
  /**
   * @param {number} from
   * @param {number} to
   * @param {number} count
   */
  constructor(from, to, count) {
    this.from = from;
    this.to = to;
    this.count = count;
    this.perNs = count / (to - from);
    this.shares = new Float32Array((count + 1) * CHANNELS);
  }

  /**
   * @param {number} start
   * @param {number} end
   * @param {number} state
   * @param {number} weight
   */
  add(start, end, state, weight) {
    const last = Math.min((end - this.from) * this.perNs, this.count);
    for (let at = Math.max((start - this.from) * this.perNs, 0); at < last;) {
      const cell = Math.floor(at);
      const next = Math.min(cell + 1, last);
      this.shares[cell * CHANNELS + state] += (next - at) * weight;
      at = next;
    }
  }
}

export class Lane {
  /**
   * @param {number} rank its index in the page
   * @param {string} kind
   * @param {string} name
   * @param {Spans} spans
   */
  constructor(rank, kind, name, spans) {
    this.rank = rank;
    this.kind = kind;
    this.name = name;
    this.spans = spans;
    this.count = spans.starts.length;
    const { starts, ends, states } = spans;
    /** Each state's time in each block of spans. */
    const sums = new Float32Array(Math.ceil(this.count / BLOCK) * CHANNELS);
    for (let i = 0; i < starts.length; i++) {
      sums[Math.floor(i / BLOCK) * CHANNELS + states[i]] += ends[i] - starts[i];
    }
    this.sums = sums;
  }

  /**
   * Adds the spans to the cells. A block that lies within one cell goes in at once, so the cost
   * follows the width of the screen more than the number of spans.
   * @param {Cells} cells
   * @param {number} widest in cells: wider spans are not added but returned, to be drawn singly
   */
  addTo(cells, widest = Infinity) {
    const { starts, ends, states } = this.spans;
    const { from, to, perNs, shares } = cells;
    const wide = [];
    for (let i = countBelow(ends, from); i < this.count && starts[i] < to; i++) {
      const cell = Math.floor((starts[i] - from) * perNs);
      const startsBlock = i % BLOCK === 0 && i + BLOCK <= this.count && cell >= 0;
      if (startsBlock && (ends[i + BLOCK - 1] - from) * perNs <= cell + 1) {
        for (let state = 0; state < CHANNELS; state++) {
          shares[cell * CHANNELS + state] += this.sums[(i / BLOCK) * CHANNELS + state] * perNs;
        }
        i += BLOCK - 1;
      } else if ((ends[i] - starts[i]) * perNs > widest) {
        wide.push(i);
      } else {
        cells.add(starts[i], Math.max(ends[i], starts[i] + 1), states[i], 1);
      }
    }
    return wide;
  }

  /**
   * The index of the span nearest to a time, or -1 if none is within reach.
   * @param {number} time
   * @param {number} reach
   */
  nearest(time, reach) {
    const { starts, ends } = this.spans;
    const next = countBelow(ends, time);
    const toNext = next < this.count ? starts[next] - time : Infinity;
    const toPrevious = next > 0 ? time - ends[next - 1] : Infinity;
    if (!this.count || Math.min(toNext, toPrevious) > reach) return -1;
    return toNext <= toPrevious ? next : next - 1;
  }

  /** @param {Uint8Array} isWanted by fact */
  only(isWanted) {
    const { facts } = this.spans;
    const indices = [];
    for (let i = 0; i < facts.length; i++) if (isWanted[facts[i]]) indices.push(i);
    if (!indices.length) return null;
    return new Lane(this.rank, this.kind, this.name, pickSpans(this.spans, indices));
  }
}
