/* How long the lead thread has been off its core. Used under the drain's lock. */
#pragma once

#include "common/base/macros.h"

/*
 * busy_ns is the thread's CPU time so far plus that of our own threads, which may share its core.
 */
struct gt_reading {
    uint64_t time_ns;
    uint64_t busy_ns;
};

/* Returns the time off the core between the last reading and this one, which becomes the last. */
static inline uint64_t gt_absence_since(struct gt_reading *last, struct gt_reading now)
{
    /* Less than this is the noise of reading two clocks. */
    const uint64_t least_ns = 5 * GT_MICROSECOND;
    if (now.time_ns < last->time_ns)
        return 0;
    uint64_t absent_ns =
        gt_excess(now.time_ns - last->time_ns, gt_excess(now.busy_ns, last->busy_ns));
    *last = now;
    return absent_ns < least_ns ? 0 : absent_ns;
}
