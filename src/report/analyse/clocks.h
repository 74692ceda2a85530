/* Converts between a rank's own time and the run's, which counts from the first rank's start. */
#pragma once

#include "report/analyse/run.h"

static inline double gt_on_run_axis(const struct gt_clock *clock, double clock_ns)
{
    return clock_ns + clock->shift_ns + clock->drift * clock_ns;
}

uint64_t gt_run_time(const struct gt_run *run, const struct gt_rank *rank, uint64_t rank_ns);
/* Negative before the rank began. */
int64_t gt_rank_time(const struct gt_run *run, const struct gt_rank *rank, uint64_t run_ns);
