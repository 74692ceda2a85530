/*
 * Time. Probes read ticks, the cheapest counter there is; files hold nanoseconds of GT_CLOCK
 * since the rank began. Only integers are used, because solvers trap floating-point exceptions.
 */
#pragma once

#include "common/base/processor.h"

#include <time.h>

/* NTP neither steps nor slews this clock, so it is a straight line in the cycle counter. */
#define GT_CLOCK CLOCK_MONOTONIC_RAW

/* Returns 0 for a clock that cannot be read, such as that of a thread that has ended. */
uint64_t gt_clock_ns(clockid_t clock);
struct timespec gt_timespec(uint64_t ns);

extern bool gt_ticks_are_cycles;

GT_INLINE uint64_t gt_ticks(void)
{
    return gt_likely(gt_ticks_are_cycles) ? gt_cycles() : gt_clock_ns(GT_CLOCK);
}

struct gt_timebase {
    uint64_t origin_ticks;
    uint64_t origin_ns;
    uint64_t ns_per_tick; /* fixed point, GT_RATE_BITS of fraction */
};

enum {
    GT_RATE_BITS = 54
};

__extension__ typedef unsigned __int128 gt_wide;

/* Chooses what ticks are, and makes this moment the origin. */
void gt_timebase_start(struct gt_timebase *timebase);
/* Measures the rate from the origin to now. Returns now, in ticks. */
uint64_t gt_timebase_calibrate(struct gt_timebase *timebase);
uint64_t gt_timebase_ticks_in(const struct gt_timebase *timebase, uint64_t ns);

/* Nanoseconds since the origin. */
static inline uint64_t gt_timebase_ns(const struct gt_timebase *timebase, uint64_t ticks)
{
    return (gt_wide)gt_excess(ticks, timebase->origin_ticks) * timebase->ns_per_tick >>
           GT_RATE_BITS;
}
