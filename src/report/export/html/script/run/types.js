// What the exporter embeds in a run's page. Only the type checker reads this file.

/**
 * @typedef {object} Times
 * @property {Record<string, number>} time_s by state
 * @property {number} wait_s
 * @property {number} host_blocked_s
 */

/**
 * A row of the report's tables.
 * @typedef {object} Total
 * @property {string} [name]
 * @property {string} [kind]
 * @property {number} calls
 * @property {number} time_s
 * @property {number} [wait_s]
 * @property {number} [bytes]
 * @property {number} [bytes_sent]
 * @property {number} [bytes_received]
 */

/** @typedef {Record<string, Total[]>} Tables */
/** @typedef {{ from: number, to: number, count: number, bytes: number }} Pair */

/**
 * @typedef {object} RankFields
 * @property {number} rank
 * @property {string} host
 * @property {number} start_s
 * @property {number} wall_s
 * @property {boolean} complete
 * @property {string | null} last_call
 * @property {Tables} [tables]
 * @typedef {Times & RankFields} Rank
 */

/**
 * Its times are summed over ranks. A parent comes before its children.
 * @typedef {object} PhaseFields
 * @property {string} name
 * @property {'root' | 'mark' | 'function' | 'MPI call' | 'kernel' | 'copy'} kind
 * @property {number} parent
 * @property {number} most_calls
 * @property {number} most_s
 * @typedef {Times & PhaseFields} Phase
 */

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {number} cost_s
 * @property {number | null} expected_s
 * @property {boolean} note
 * @property {number[]} ranks
 * @property {string} where
 * @property {string} text
 * @property {string} advice
 */

/**
 * @typedef {object} HotLine
 * @property {string} function
 * @property {string | null} file
 * @property {number} line
 * @property {number} time_s
 * @property {number} other_threads_s
 */

/**
 * @typedef {object} Steps
 * @property {string[]} path
 * @property {boolean} marked
 * @property {number} rank
 * @property {number} count
 * @property {number} first_s
 * @property {number} median_s
 * @property {number} slowest_s
 */

/**
 * The members of `gputrace report --json` that the page reads.
 * @typedef {object} Report
 * @property {'matched' | 'estimated'} wait_method
 * @property {number} from_s
 * @property {number} to_s
 * @property {Record<string, number | null>} efficiency
 * @property {Steps | null} steps
 * @property {{ least: number, most: number, count: number, bytes: number }[]} message_sizes
 * @property {HotLine[]} hot_lines
 * @property {Finding[]} findings
 * @property {number[]} wait_cycle
 * @property {string[]} notes
 */

/**
 * Times are nanoseconds on the run's clock. survey.h, facts.c and lanes.c describe the packing.
 * @typedef {object} PackedTimeline
 * @property {number} columns
 * @property {string} overview packed
 * @property {{ from: number, to: number, events: number, run_events: number }} detail
 * @property {string[]} texts
 * @property {Packed} facts
 * @property {(Packed & { rank: number, kind: string, name: string, order: number[] })[]} lanes
 * @property {boolean} shows_messages whether sends could be matched to receives
 * @property {Packed} flows
 * @typedef {{ count: number, packed: string }} Packed
 */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {string} name of the run's folder
 * @property {Report} report
 * @property {string[]} stops where a job that has not ended was last seen, and any deadlock
 * @property {{ key: string, label: string, headline: number }[]} states
 * @property {Rank[]} ranks
 * @property {number} slowest an index into ranks
 * @property {Tables} tables summed over ranks
 * @property {Phase[]} phases
 * @property {{ stride: number, start_s: number[], time_s: number[] }} steps
 * @property {{ ranks: number, group: number, cells: Pair[] }} matrix its cells count in groups
 * @property {({ rank: number, phase: number } | null)[]} instances where to look, by finding
 * @property {PackedTimeline} timeline
 */

export {};
