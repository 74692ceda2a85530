/*
 * GPU records and samples stand in a timeline later than the calls that they belong with. This
 * reads ahead for them, no further than it is asked to, and holds a bounded number.
 */
#pragma once

#include "report/analyse/predict/queue.h"
#include "report/analyse/replay.h"

/* Times are the rank's own. */
struct gt_record {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t bytes; /* of a copy */
    uint32_t path;
    uint32_t serial;
    uint32_t device;
    uint32_t next; /* how much further on the next record of its launch is, or 0 */
};

struct gt_sample {
    uint64_t ns;
    uint32_t path;
    uint32_t periods;
};

struct gt_lookahead {
    struct gt_replay replay;
    bool has_ended;
    GT_QUEUE(struct gt_record) records;
    struct gt_map launches; /* serial to its first record's number + 1 << 32 | that of its last */
    GT_QUEUE(struct gt_sample) samples; /* of the lead thread */
    bool has_samples;
};

void gt_lookahead_open(struct gt_lookahead *ahead, const struct gt_rank *rank);
/* A launch's first record, or NULL. It lasts until the next call of any of these functions. */
const struct gt_record *gt_records_of(struct gt_lookahead *ahead, uint32_t serial, bool is_graph);
/* Returns how many of the first in ahead->samples were taken before ns. */
size_t gt_samples_before(struct gt_lookahead *ahead, uint64_t ns);
/* No launch before ns will be asked about. */
void gt_lookahead_pass(struct gt_lookahead *ahead, uint64_t ns);
void gt_lookahead_close(struct gt_lookahead *ahead);
