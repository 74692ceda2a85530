/* Questions about a run's use of GPUs, which the rules and the outputs share. */
#pragma once

#include "report/analyse/run.h"

static inline struct gt_kernel_shape gt_shape_in(const struct gt_work_totals *work)
{
    return gt_unpack_shape(work->grid, (uint32_t)work->block, (uint32_t)work->registers,
                           work->shared_bytes);
}

/* The device time of a rank's own kernels and memsets, and of its copies that were not hidden. */
struct gt_device_load {
    uint64_t compute_ns;
    uint64_t transfer_ns;
};
struct gt_device_load gt_device_load(const struct gt_run *run, const struct gt_rank *rank,
                                     const struct gt_device *device);

/* The rank's states over the stretch of the coarse timeline that has 99% of its kernel time. */
struct gt_times gt_times_between_kernels(const struct gt_rank *rank);
/* All of the rank's remarks of one kind, summed. */
struct gt_remark_totals gt_sum_remarks(const struct gt_rank *rank, enum gt_remark remark);

/* For a CUDA call whose state is start-up: false if it creates a context instead. */
static inline bool gt_loads_code(const struct gt_rank *rank, const struct gt_path *call)
{
    return !gt_matches(gt_text_of(rank, call->name), "cuInit cuCtx* cuDevice* cuGreenCtx* cupti*");
}

/* An error that a CUDA call gave the program. */
struct gt_cuda_error {
    uint64_t code;
    const char *name;
    const char *advice;
    uint64_t count;
    uint64_t path; /* of the first */
    uint64_t first_ns;
};

typedef GT_VEC(struct gt_cuda_error) gt_cuda_errors;

/* One for each code, the earliest first, without those that healthy programs get. Release it. */
gt_cuda_errors gt_find_cuda_errors(const struct gt_run *run, const struct gt_rank *rank);

/* The Nsight Compute command for a kernel that takes most of the run, or NULL if none does. */
const char *gt_ncu_command(const struct gt_run *run);
