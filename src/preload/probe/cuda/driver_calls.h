/* Which driver calls are recorded, and what each one means. */
#pragma once

#include "preload/probe/cuda/host_buffers.h"
#include "preload/record/call_paths.h"

enum gt_cuda_action {
    GT_CUDA_PLAIN,
    GT_CUDA_KERNEL,
    GT_CUDA_COPY,
    GT_CUDA_MEMSET,
    GT_CUDA_GRAPH,
    GT_CUDA_COPY_BATCH,
    GT_CUDA_ALLOCATE, /* its second parameter is the size */
    GT_CUDA_ALLOCATE_MANAGED,
    GT_CUDA_FREE,
    GT_CUDA_PREFETCH,
    GT_CUDA_OPEN_WINDOW,
    GT_CUDA_CLOSE_WINDOW,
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
    struct gt_callee loading; /* the same call when it may first have to load code */
    enum gt_cuda_action action;
    enum gt_copy_form copy_form;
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
/* The same for the runtime, whose calls are followed only for the errors that they return. */
bool gt_describe_runtime_call(const char *cupti_name, struct gt_cuda_procedure *procedure);
