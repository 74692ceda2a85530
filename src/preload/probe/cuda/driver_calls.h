/* Which driver calls are recorded, and what each one means. */
#pragma once

#include "preload/probe/cuda/cupti_library.h"
#include "preload/record/call_paths.h"

enum gt_cuda_action {
    GT_CUDA_PLAIN,
    GT_CUDA_KERNEL,
    GT_CUDA_COPY,
    GT_CUDA_MEMSET,
    GT_CUDA_GRAPH,
    GT_CUDA_BEGIN_CAPTURE,
    GT_CUDA_END_CAPTURE,
};

/* Where a call's stream is, besides an offset into its parameters. */
enum {
    GT_DEFAULT_STREAM = -1,
    GT_UNKNOWN_STREAM = -2,
    GT_STREAM_IN_CONFIG = -3,
};

struct gt_cuda_procedure {
    struct gt_callee callee;
    enum gt_cuda_action action;
    int stream;
    int event;          /* an offset into the parameters, for the roles that have one */
    bool is_per_thread; /* its default stream is the calling thread's own */
    char name[64];
};

/*
 * Describes the call that CUPTI names thus. Returns false for one that is too quick and too
 * frequent to be worth a callback.
 */
bool gt_describe_driver_call(const char *cupti_name, struct gt_cuda_procedure *procedure);
