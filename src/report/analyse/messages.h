/*
 * Point-to-point messages, counted at the sender. They are not kept by phase, so --phase has none.
 */
#pragma once

#include "report/analyse/run.h"

struct gt_pair {
    uint64_t from;
    uint64_t to;
    uint64_t count;
    uint64_t bytes;
};

struct gt_message_size {
    uint64_t least;
    uint64_t most; /* UINT64_MAX for those that a full table no longer told apart */
    uint64_t count;
    uint64_t bytes;
};

typedef GT_VEC(struct gt_pair) gt_pairs;
typedef GT_VEC(struct gt_message_size) gt_message_sizes;

/* Both in ascending order. */
gt_pairs gt_sum_pairs(const struct gt_run *run);
gt_message_sizes gt_sum_message_sizes(const struct gt_run *run);
