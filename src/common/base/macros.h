/* Small helpers that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define gt_likely(condition) __builtin_expect(!!(condition), 1)
#define gt_unlikely(condition) __builtin_expect(!!(condition), 0)

#define GT_COLD __attribute__((cold, noinline))
/* Unoptimised, the thousand wrappers would each keep a whole copy, and take a minute to compile. */
#ifdef __OPTIMIZE__
#define GT_INLINE static inline __attribute__((always_inline))
#else
#define GT_INLINE static inline
#endif
#define GT_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#define GT_MICROSECOND UINT64_C(1000)
#define GT_MILLISECOND UINT64_C(1000000)
#define GT_SECOND UINT64_C(1000000000)

#define GT_KIB UINT64_C(1024)
#define GT_MIB (1024 * GT_KIB)
#define GT_GIB (1024 * GT_MIB)

static inline uint64_t gt_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t gt_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* a - b, or 0 where b is the larger. */
static inline uint64_t gt_excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/*
 * Rounds down. A file may claim any figures, and a cast of one that is out of range is undefined.
 */
static inline uint64_t gt_whole(double value)
{
    return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)value : 0;
}

/* -1, 0 or 1, as qsort wants. */
#define GT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
