/* The first pass for a page: an overview of the whole run, and how much of it fits in detail. */
#pragma once

#include "report/analyse/run.h"

enum {
    /* Phases, calls, kernels and copies. So many make a page of some 15 MB. */
    GT_PAGE_SPANS = 1 << 20
};

struct gt_survey {
    size_t columns;
    /* For each rank and column: a bit for each state in it, then each one's 255ths of it. */
    gt_bytes overview;
    uint64_t span_count;
    uint64_t detail_from_ns;
    uint64_t detail_to_ns;
};

struct gt_survey gt_survey_run(const struct gt_run *run);
