// Unpacks the timeline: the overview of the whole run, and the spans and arrows of the detail.
import { CHANNELS, Lane, makeSpans } from './lane.js';
import { page, runFrom, runTo } from '../run/run.js';

/** @typedef {import('./lane.js').Cells} Cells */

/** Reads LEB128 numbers from base64. They may pass 32 bits, so it multiplies and does not shift. */
class Unpacker {
  /** @param {string} packed */
  constructor(packed) {
    this.bytes = atob(packed);
    this.at = 0;
  }

  byte() {
    return this.bytes.charCodeAt(this.at++);
  }

  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  signed() {
    const value = this.number();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  /** @param {number} count */
  numbers(count) {
    const values = new Float64Array(count);
    for (let i = 0; i < count; i++) values[i] = this.number();
    return values;
  }
}

const { timeline } = page;
export const { detail } = timeline;

// What many spans have in common. The fields are those of facts.c.
const FACT_FIELDS = 12;
export const factCount = timeline.facts.count;
const factFields = new Unpacker(timeline.facts.packed).numbers(factCount * FACT_FIELDS);

/** @param {number} id */
export function factOf(id) {
  const at = id * FACT_FIELDS;
  return {
    state: factFields[at],
    name: timeline.texts[factFields[at + 1]],
    where: timeline.texts[factFields[at + 2]],
    shape: timeline.texts[factFields[at + 3]],
    phase: factFields[at + 4],
    findings: factFields[at + 5],
    to: factFields[at + 6] - 1,
    from: factFields[at + 7] - 1,
    tag: factFields[at + 8] - 1,
    sent: factFields[at + 9],
    received: factFields[at + 10],
    count: factFields[at + 11],
  };
}

/** @typedef {ReturnType<typeof factOf>} Fact */

/** @param {import('../run/types.js').Packed} lane */
function unpackSpans({ count, packed }) {
  const unpacker = new Unpacker(packed);
  const spans = makeSpans(count);
  for (let i = 0, time = 0; i < count; i++) {
    const head = unpacker.number();
    if (head & 1) time += unpacker.number();
    spans.starts[i] = time;
    time += unpacker.number();
    spans.ends[i] = time;
    spans.facts[i] = head >>> 1;
    spans.states[i] = factFields[(head >>> 1) * FACT_FIELDS];
  }
  return spans;
}

/** In the order in which the arrows count them. */
export const allLanes = timeline.lanes.map((packed) => {
  return new Lane(packed.rank, packed.kind, packed.name, unpackSpans(packed));
});

/** Each rank's band of states, and the lanes under it. */
export const groups = page.ranks.map((_, rank) => ({
  band: new Lane(rank, 'band', '', makeSpans(0)),
  lanes: /** @type {Lane[]} */ ([]),
}));

timeline.lanes
  .map(({ order }, id) => ({ order, lane: allLanes[id] }))
  .sort((a, b) => a.order.map((key, i) => key - b.order[i]).find(Boolean) || 0)
  .forEach(({ lane }) => {
    if (lane.kind === 'band') groups[lane.rank].band = lane;
    else if (lane.count) groups[lane.rank].lanes.push(lane);
  });

/** Arrows, from a send to its receive or from a launch to its work. */
export const flows = (() => {
  const { count, packed } = timeline.flows;
  const unpacker = new Unpacker(packed);
  const [fromLanes, toLanes] = [new Uint32Array(count), new Uint32Array(count)];
  const [starts, ends] = [new Float64Array(count), new Float64Array(count)];
  for (let i = 0, time = 0; i < count; i++) {
    fromLanes[i] = unpacker.number();
    toLanes[i] = unpacker.number();
    time += unpacker.signed();
    starts[i] = time;
    ends[i] = time + unpacker.signed();
  }
  return { count, fromLanes, toLanes, starts, ends };
})();

export const { columns } = timeline;
export const columnNs = (runTo - runFrom) / columns;

/** For each rank, column and state, 255ths of the column. */
export const overview = (() => {
  const unpacker = new Unpacker(timeline.overview);
  const shares = new Uint8Array(page.ranks.length * columns * CHANNELS);
  for (let at = 0; at < shares.length; at += CHANNELS) {
    for (let mask = unpacker.byte(), state = 0; mask; mask >>= 1, state++) {
      if (mask & 1) shares[at + state] = unpacker.byte();
    }
  }
  return shares;
})();

/**
 * @param {number} rank
 * @param {Cells} cells
 * @param {number} from
 * @param {number} to
 */
function addOverview(rank, cells, from, to) {
  const first = Math.max(Math.floor((from - runFrom) / columnNs), 0);
  const last = from < to ? Math.min(Math.ceil((to - runFrom) / columnNs), columns) : 0;
  for (let column = first; column < last; column++) {
    const start = Math.max(runFrom + column * columnNs, from);
    const end = Math.min(runFrom + (column + 1) * columnNs, to);
    const at = (rank * columns + column) * CHANNELS;
    for (let state = 0; state < CHANNELS; state++) {
      if (overview[at + state]) cells.add(start, end, state, overview[at + state] / 255);
    }
  }
}

/** Less may be no more than the correction of a clock. */
const LEAST_GAP_NS = 1e5;

/** For each rank, the stretches of its life that its band leaves out. */
export const gapsOf = groups.map(({ band: { count, spans: { starts, ends } } }, rank) => {
  const { start_s: start, wall_s: wall } = page.ranks[rank];
  /** @type {[number, number][]} */
  const gaps = [];
  for (let i = 0, reached = start * 1e9; i <= count; reached = ends[i++]) {
    const next = i < count ? starts[i] : (start + wall) * 1e9;
    if (next - reached > LEAST_GAP_NS) gaps.push([reached, next]);
  }
  return gaps;
});

/**
 * Adds a rank's states to the cells: from its band where the page has that, else from the overview.
 * @param {number} rank
 * @param {Cells} cells
 */
export function addStates(rank, cells) {
  groups[rank].band.addTo(cells);
  for (const [from, to] of gapsOf[rank]) {
    addOverview(rank, cells, Math.max(from, cells.from), Math.min(to, cells.to));
  }
}
