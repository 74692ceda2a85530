/* What every unit test includes: cmocka, and random numbers that are the same on any machine. */
#pragma once

#include "common/base/macros.h"

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

/* Numbers of every width, and often one at an edge: 0, all ones, or beside a power of two. */
static inline uint64_t random_extreme(uint64_t *seed)
{
    uint64_t shift = random_below(seed, 64);
    switch (random_below(seed, 5)) {
    case 0:
        return 0;
    case 1:
        return UINT64_MAX;
    case 2:
        return (UINT64_C(1) << shift) - random_below(seed, 2);
    default:
        return random_next(seed) >> shift;
    }
}
