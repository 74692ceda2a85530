/* Sums sampled time by function and line. */
#pragma once

#include "report/analyse/binary.h"
#include "report/analyse/run.h"

struct gt_hot_spots {
    GT_VEC(struct gt_hot_spot) spots;
    struct gt_map places;
};

void gt_hot_spots_add(struct gt_hot_spots *hot, const struct gt_place *place, uint64_t lead_ns,
                      uint64_t worker_ns);
/* Moves them into the run, hottest first. */
void gt_hot_spots_finish(struct gt_hot_spots *hot, struct gt_run *run);
