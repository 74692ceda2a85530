#include "common/base/clock.h"

#include "common/base/files.h"

#include <string.h>

bool gt_ticks_are_cycles;

uint64_t gt_clock_ns(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        return 0;
    return (uint64_t)now.tv_sec * GT_SECOND + (uint64_t)now.tv_nsec;
}

struct timespec gt_timespec(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / GT_SECOND), (long)(ns % GT_SECOND) };
}

/* Reads both clocks at one moment: the tightest of a few tries, as any one may be interrupted. */
static uint64_t read_pair(uint64_t *ticks)
{
    uint64_t tightest = UINT64_MAX;
    uint64_t best_ns = 0;
    *ticks = 0;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = gt_ticks();
        uint64_t ns = gt_clock_ns(GT_CLOCK);
        uint64_t spread = gt_ticks() - before;
        if (spread < tightest) {
            tightest = spread;
            best_ns = ns;
            *ticks = gt_ticks_are_cycles ? before + spread / 2 : ns;
        }
    }
    return best_ns;
}

void gt_timebase_start(struct gt_timebase *timebase)
{
    /* The kernel's choice vouches that the counter is steady, and the same on every core. */
    char source[32];
    gt_read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                 sizeof source);
    gt_ticks_are_cycles = strcmp(source, GT_CYCLE_CLOCKSOURCE) == 0;
    timebase->origin_ns = read_pair(&timebase->origin_ticks);
    timebase->ns_per_tick = UINT64_C(1) << GT_RATE_BITS;
}

uint64_t gt_timebase_calibrate(struct gt_timebase *timebase)
{
    uint64_t ticks;
    uint64_t ns = read_pair(&ticks);
    if (ticks > timebase->origin_ticks && ns > timebase->origin_ns)
        timebase->ns_per_tick = ((gt_wide)(ns - timebase->origin_ns) << GT_RATE_BITS) /
                                (ticks - timebase->origin_ticks);
    return ticks;
}

uint64_t gt_timebase_ticks_in(const struct gt_timebase *timebase, uint64_t ns)
{
    return ((gt_wide)ns << GT_RATE_BITS) / timebase->ns_per_tick;
}
