#include "report/analyse/ranges.h"

static int compare_ranges(const void *left, const void *right)
{
    const struct gt_range *a = left;
    const struct gt_range *b = right;
    return a->start != b->start ? GT_COMPARE(a->start, b->start) : GT_COMPARE(a->value, b->value);
}

void gt_ranges_sort(gt_ranges *ranges)
{
    gt_vec_sort(ranges, compare_ranges);
}

const struct gt_range *gt_ranges_last_from(const gt_ranges *ranges, uint64_t address)
{
    size_t low = 0;
    size_t high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &ranges->items[low - 1] : NULL;
}

const struct gt_range *gt_ranges_find(const gt_ranges *ranges, uint64_t address)
{
    const struct gt_range *range = gt_ranges_last_from(ranges, address);
    return range && address < range->end ? range : NULL;
}
