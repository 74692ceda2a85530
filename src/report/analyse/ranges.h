/* Ranges of addresses or times that do not overlap, for look-up. */
#pragma once

#include "common/base/vec.h"

struct gt_range {
    uint64_t start;
    uint64_t end;
    uint64_t value; /* of ranges with one start, the highest value is found */
};

typedef GT_VEC(struct gt_range) gt_ranges;

void gt_ranges_sort(gt_ranges *ranges);
/* For both, the ranges must be sorted. The last that starts at or before the address, or NULL. */
const struct gt_range *gt_ranges_last_from(const gt_ranges *ranges, uint64_t address);
/* The one that holds the address, or NULL. */
const struct gt_range *gt_ranges_find(const gt_ranges *ranges, uint64_t address);
