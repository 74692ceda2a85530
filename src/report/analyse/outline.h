/* Chooses the phases that explain the most time in the lines available. */
#pragma once

#include "report/analyse/run.h"

struct gt_outline_row {
    uint32_t phase;
    int depth; /* 0 is the whole run */
};

typedef GT_VEC(struct gt_outline_row) gt_outline;

/* A detailed outline has every mark, with functions, kernels, copies and MPI calls beneath. */
gt_outline gt_outline_phases(const struct gt_run *run, size_t max_rows, bool is_detailed);
