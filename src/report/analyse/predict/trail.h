/*
 * The longest chain of work that leads to an instant, as a sum by key. Chains share their common
 * past, and a stretch that no longer branches is folded into one node. So memory follows the
 * instants that are alive, not the length of the run. NULL is the empty trail.
 */
#pragma once

#include "common/base/map.h"

struct gt_trail {
    struct gt_trail *earlier;
    uintptr_t later; /* the nodes that continue it, XORed: the node itself when there is one */
    uint32_t continuations;
    uint32_t holders; /* those nodes, and instants */
    uint64_t key;
    int64_t ns;
    struct gt_map folded; /* key to time, of the nodes folded into this one */
};

/* Takes over the caller's hold on trail, and gives a hold on the longer one. ns may be negative. */
struct gt_trail *gt_trail_extend(struct gt_trail *trail, uint64_t key, int64_t ns);
struct gt_trail *gt_trail_hold(struct gt_trail *trail);
void gt_trail_release(struct gt_trail *trail);
/* The caller releases the map. */
struct gt_map gt_trail_sums(const struct gt_trail *trail);
