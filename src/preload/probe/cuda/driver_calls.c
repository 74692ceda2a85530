#include "preload/probe/cuda/driver_calls.h"

#include <string.h>

static const char left_alone[] =
    "cuGet* cuDriverGet* cuCtxGet* cuCtxSetCurrent cuCtxPushCurrent cuCtxPopCurrent cuDeviceGet* "
    "cuDeviceTotalMem cuDevicePrimaryCtxGetState cuPointerGet* cuStreamGet* cuStreamIsCapturing "
    "cuFuncGet* cuKernelGetAttribute cuKernelGetName cuKernelGetParamInfo cuOccupancy* "
    "cuModuleGetLoadingMode cuThreadExchangeStreamCaptureMode cuTensorMap*";

/* These report no error of their own, and make no driver call that is recorded. */
static const char runtime_left_alone[] =
    "cudaGetLastError cudaPeekAtLastError cudaGetError* cudaGetDevice cudaCreateChannelDesc "
    "cudaDeviceGetAttribute cudaPointerGetAttributes cudaStreamIsCapturing cudaStreamGet* "
    "cudaThreadExchangeStreamCaptureMode cudaGetDriverEntryPoint* __cudaP*";

static const struct {
    const char *patterns;
    enum gt_copy_form form;
} copy_forms[] = {
    { "cuMemcpyHtoD cuMemcpyHtoDAsync", GT_COPY_UP },
    { "cuMemcpyDtoH cuMemcpyDtoHAsync", GT_COPY_DOWN },
    { "cuMemcpy cuMemcpyAsync", GT_COPY_EITHER_WAY },
    { "cuMemcpy2D*", GT_COPY_ROWS },
};

struct rule {
    const char *patterns;
    enum gt_state state;
    enum gt_role role;
    enum gt_cuda_action action;
    int stream;
    int event;
};

#define STREAM(call) offsetof(call##_params, hStream)
#define EVENT(call) offsetof(call##_params, hEvent)
#define KERNEL(names, where) names, GT_CUDA_OVERHEAD, GT_ROLE_LAUNCH, GT_CUDA_KERNEL, where, 0
#define COPY(names, where) names, GT_TRANSFER, GT_ROLE_LAUNCH, GT_CUDA_COPY, where, 0
#define MEMSET(names, where) names, GT_CUDA_OVERHEAD, GT_ROLE_LAUNCH, GT_CUDA_MEMSET, where, 0
/* The oldest headers lack these calls, all of whose parameters are words. */
#define BATCH(names, words)                                                                        \
    names, GT_TRANSFER, GT_ROLE_LAUNCH, GT_CUDA_COPY_BATCH, (words) * sizeof(void *), 0
#define ORDERING(names, role, where, event)                                                        \
    names, GT_CUDA_OVERHEAD, role, GT_CUDA_PLAIN, where, event
#define OTHER(names, state, action) names, state, GT_ROLE_NONE, action, GT_DEFAULT_STREAM, 0

/* The first that matches applies. Calls on one row have their stream in the same place. */
static const struct rule rules[] = {
    { KERNEL("cuLaunchKernel", STREAM(cuLaunchKernel)) },
    { KERNEL("cuLaunchCooperativeKernel", STREAM(cuLaunchCooperativeKernel)) },
    { KERNEL("cuLaunchKernelEx", GT_STREAM_IN_CONFIG) },
    { KERNEL("cuLaunch cuLaunchGrid* cuLaunchCooperativeKernelMultiDevice", GT_UNKNOWN_STREAM) },
    { "cuGraphLaunch", GT_CUDA_OVERHEAD, GT_ROLE_LAUNCH, GT_CUDA_GRAPH, STREAM(cuGraphLaunch), 0 },

    { COPY("cuMemcpyAsync cuMemcpyHtoDAsync cuMemcpyDtoHAsync cuMemcpyDtoDAsync",
           STREAM(cuMemcpyAsync)) },
    { COPY("cuMemcpyHtoAAsync cuMemcpyAtoHAsync", STREAM(cuMemcpyHtoAAsync_v2)) },
    { COPY("cuMemcpy2DAsync cuMemcpy3DAsync cuMemcpy3DPeerAsync", STREAM(cuMemcpy2DAsync_v2)) },
    { COPY("cuMemcpyPeerAsync", STREAM(cuMemcpyPeerAsync)) },
    { BATCH("cuMemcpyBatchAsync_v2*", 7) },
    { BATCH("cuMemcpyBatchAsync", 8) },
    { BATCH("cuMemcpy3DBatchAsync_v2*", 3) },
    { BATCH("cuMemcpy3DBatchAsync", 4) },
    { COPY("cuMemcpy*", GT_DEFAULT_STREAM) },
    { MEMSET("cuMemsetD8Async cuMemsetD16Async cuMemsetD32Async", STREAM(cuMemsetD8Async)) },
    { MEMSET("cuMemsetD2D8Async cuMemsetD2D16Async cuMemsetD2D32Async",
             STREAM(cuMemsetD2D8Async)) },
    { MEMSET("cuMemset*", GT_DEFAULT_STREAM) },

    { ORDERING("cuStreamSynchronize cuStreamQuery", GT_ROLE_SYNC_STREAM, STREAM(cuStreamQuery),
               0) },
    { ORDERING("cuCtxSynchronize", GT_ROLE_SYNC_CONTEXT, GT_DEFAULT_STREAM, 0) },
    { ORDERING("cuEventSynchronize cuEventQuery", GT_ROLE_SYNC_EVENT, GT_DEFAULT_STREAM,
               EVENT(cuEventQuery)) },
    { ORDERING("cuEventRecord cuEventRecordWithFlags", GT_ROLE_RECORD_EVENT, STREAM(cuEventRecord),
               EVENT(cuEventRecord)) },
    { ORDERING("cuStreamWaitEvent", GT_ROLE_AWAIT_EVENT, STREAM(cuStreamWaitEvent),
               EVENT(cuStreamWaitEvent)) },

    { OTHER("cuMemAlloc cuMemAllocAsync cuMemAllocFromPoolAsync cuMemAllocHost cuMemHostAlloc "
            "cuMemHostRegister cuMemCreate",
            GT_CUDA_OVERHEAD, GT_CUDA_ALLOCATE) },
    { OTHER("cuMemAllocManaged", GT_CUDA_OVERHEAD, GT_CUDA_ALLOCATE_MANAGED) },
    { OTHER("cuMemFree* cuMemHostUnregister cuMemRelease", GT_CUDA_OVERHEAD, GT_CUDA_FREE) },
    { OTHER("cuProfilerStart", GT_CUDA_OVERHEAD, GT_CUDA_OPEN_WINDOW) },
    { OTHER("cuProfilerStop", GT_CUDA_OVERHEAD, GT_CUDA_CLOSE_WINDOW) },
    { OTHER("cuMemPrefetchAsync", GT_TRANSFER, GT_CUDA_PREFETCH) },
    { OTHER("cuStreamBeginCapture*", GT_CUDA_OVERHEAD, GT_CUDA_BEGIN_CAPTURE) },
    { OTHER("cuStreamEndCapture", GT_CUDA_OVERHEAD, GT_CUDA_END_CAPTURE) },
    { OTHER("cuInit cuCtxCreate cuDevicePrimaryCtxRetain cuGreenCtxCreate cuModuleLoad* "
            "cuModuleGetFunction cuLibraryLoad* cuLibraryGetKernel cuLibraryGetModule "
            "cuKernelGetFunction cuFuncLoad cuLinkAdd* cuLinkComplete",
            GT_STARTUP, GT_CUDA_PLAIN) },
    { OTHER("cu*", GT_CUDA_OVERHEAD, GT_CUDA_PLAIN) },
};

/* What follows the last word is a version, or says which default stream is meant. */
static void take_name(const char *cupti_name, struct gt_cuda_procedure *procedure)
{
    size_t start = strspn(cupti_name, "_");
    gt_format(procedure->name, sizeof procedure->name, "%.*s",
              (int)strcspn(cupti_name + start, "_"), cupti_name + start);
}

static enum gt_copy_form copy_form_of(const char *name)
{
    for (size_t i = 0; i < GT_COUNT(copy_forms); i++)
        if (gt_matches(name, copy_forms[i].patterns))
            return copy_forms[i].form;
    return GT_COPY_UNREAD;
}

bool gt_describe_driver_call(const char *cupti_name, struct gt_cuda_procedure *procedure)
{
    take_name(cupti_name, procedure);
    if (gt_matches(procedure->name, left_alone))
        return false;
    for (const struct rule *rule = rules; rule < rules + GT_COUNT(rules); rule++) {
        if (!gt_matches(procedure->name, rule->patterns) && !gt_matches(cupti_name, rule->patterns))
            continue;
        procedure->callee =
            (struct gt_callee){ procedure->name, GT_PATH_CUDA_CALL, rule->state, rule->role };
        procedure->loading = procedure->callee;
        procedure->loading.state = GT_STARTUP;
        procedure->action = rule->action;
        procedure->copy_form = copy_form_of(procedure->name);
        procedure->stream = rule->stream;
        procedure->event = rule->event;
        procedure->is_per_thread = strstr(cupti_name, "_pt") != NULL;
        return true;
    }
    return false;
}

bool gt_describe_runtime_call(const char *cupti_name, struct gt_cuda_procedure *procedure)
{
    take_name(cupti_name, procedure);
    procedure->callee =
        (struct gt_callee){ procedure->name, GT_PATH_CUDA_CALL, GT_CUDA_OVERHEAD, GT_ROLE_NONE };
    return !gt_matches(procedure->name, runtime_left_alone) &&
           !gt_matches(cupti_name, runtime_left_alone);
}
