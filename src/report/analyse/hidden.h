/*
 * When a rank's MPI calls ran under a higher state, found by folding its timeline as far as asked.
 */
#pragma once

#include "common/fold/fold.h"
#include "report/analyse/ranges.h"
#include "report/analyse/replay.h"

struct gt_hidden {
    struct gt_replay replay;
    struct gt_fold fold;
    gt_ranges recent; /* each value is the hidden time before the range */
    bool has_ended;
};

/* Returns NULL for a rank that has no hidden communication. */
struct gt_hidden *gt_hidden_open(const struct gt_rank *rank);
/* Questions must come in roughly ascending order. */
uint64_t gt_hidden_between(struct gt_hidden *hidden, uint64_t start_ns, uint64_t end_ns);
void gt_hidden_close(struct gt_hidden *hidden);
