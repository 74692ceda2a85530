/* The streams' lanes. Records come late and out of order, so they are sorted in batches. */
#pragma once

#include "report/export/stream/source.h"

struct gt_launch_site {
    uint32_t correlation;
    uint64_t ns;
    struct gt_span_lane *lane;
};

struct gt_gpu_lanes {
    struct gt_source *source;
    GT_VEC(struct gt_launch_site) launches; /* the latest, by the low bits of their ids */
    GT_VEC(struct gt_event) work;
};

void gt_gpu_take_launch(struct gt_gpu_lanes *gpu, const struct gt_event *event,
                        struct gt_span_lane *thread);
void gt_gpu_take_work(struct gt_gpu_lanes *gpu, const struct gt_event *event);
/* Passes on the work that is left, and frees everything. */
void gt_gpu_end(struct gt_gpu_lanes *gpu);
