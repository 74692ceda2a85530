/* A rank's time cut into equal columns of the run's axis, for drawing. */
#pragma once

#include "report/analyse/run.h"

struct gt_column {
    uint64_t state_ns[GT_STATE_COUNT];
    uint32_t phase; /* the marked phase at its middle */
};

typedef GT_VEC(struct gt_column) gt_columns;

enum {
    GT_MAX_COLUMNS = 250
};

/*
 * With is_exact they come from the timeline, where that is whole. Otherwise they come from the
 * coarse timeline in the totals, which has 128 to 256 slices.
 */
gt_columns gt_rank_columns(const struct gt_run *run, const struct gt_rank *rank, size_t count,
                           bool is_exact);
