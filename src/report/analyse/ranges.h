/* Ranges of addresses that do not overlap, for look-up. */
#pragma once

#include "common/base/vec.h"

struct gt_range {
    uint64_t start;
    uint64_t end;
    uint64_t value; /* of ranges with one start, the highest value is found */
};

typedef GT_VEC(struct gt_range) gt_ranges;

void gt_ranges_sort(gt_ranges *ranges);
/* The ranges must be sorted. Returns NULL if none holds the address. */
const struct gt_range *gt_ranges_find(const gt_ranges *ranges, uint64_t address);
