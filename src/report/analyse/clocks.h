/* Converts between a rank's own time and the run's, which counts from the first rank's start. */
#pragma once

#include "report/analyse/run.h"

static inline double gt_on_run_axis(const struct gt_clock *clock, double clock_ns)
{
    return clock_ns + clock->shift_ns + clock->drift * clock_ns;
}

/* To the nearest, within a range in which sums cannot overflow. libm's would cost a call each. */
static inline int64_t gt_round_time(double ns)
{
    const int64_t limit = INT64_MAX / 2;
    if (ns > (double)-limit && ns < (double)limit)
        return (int64_t)(ns + __builtin_copysign(0.5, ns));
    return ns > 0 ? limit : -limit;
}

static inline uint64_t gt_run_time(const struct gt_run *run, const struct gt_rank *rank,
                                   uint64_t rank_ns)
{
    int64_t run_ns = gt_round_time(
        gt_on_run_axis(&run->clocks.items[rank->clock], rank->start_ns + (double)rank_ns));
    return run_ns > 0 ? (uint64_t)run_ns : 0;
}

/* Negative before the rank began. */
static inline int64_t gt_rank_time(const struct gt_run *run, const struct gt_rank *rank,
                                   uint64_t run_ns)
{
    const struct gt_clock *clock = &run->clocks.items[rank->clock];
    return gt_round_time(((double)run_ns - clock->shift_ns) / (1 + clock->drift) - rank->start_ns);
}

/* A time of the other rank, in this rank's own. Most partners share a clock. */
static inline int64_t gt_time_in(const struct gt_run *run, const struct gt_rank *rank,
                                 const struct gt_rank *other, uint64_t other_ns)
{
    if (rank->clock == other->clock)
        return (int64_t)(other_ns + (uint64_t)gt_round_time(other->start_ns - rank->start_ns));
    return gt_rank_time(run, rank, gt_run_time(run, other, other_ns));
}
