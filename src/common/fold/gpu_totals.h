/* Sums GPU work by path, device and shape, and remarks by path and kind. */
#pragma once

#include "common/base/map.h"
#include "common/format/event.h"
#include "common/format/snapshot.h"

/* Finds the rows of one gt_totals. */
struct gt_gpu_rows {
    struct gt_map work;
    struct gt_map remarks;
};

void gt_sum_work(struct gt_gpu_rows *rows, struct gt_totals *totals, const struct gt_event *event,
                 bool is_kernel);
void gt_sum_remark(struct gt_gpu_rows *rows, struct gt_totals *totals,
                   const struct gt_event *event);
void gt_gpu_rows_release(struct gt_gpu_rows *rows);
