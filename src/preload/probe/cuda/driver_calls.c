#include "preload/probe/cuda/driver_calls.h"

#include <string.h>

static const char left_alone[] =
    "cuGet* cuDriverGet* cuCtxGet* cuCtxSetCurrent cuCtxPushCurrent cuCtxPopCurrent cuDeviceGet* "
    "cuDeviceTotalMem cuDevicePrimaryCtxGetState cuPointerGet* cuStreamGet* cuStreamIsCapturing "
    "cuFuncGet* cuKernelGetAttribute cuKernelGetName cuKernelGetParamInfo cuOccupancy* "
    "cuModuleGetLoadingMode cuThreadExchangeStreamCaptureMode cuTensorMap*";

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
    { COPY("cuMemcpyBatchAsync cuMemcpy3DBatchAsync", GT_UNKNOWN_STREAM) },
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

    { OTHER("cuStreamBeginCapture*", GT_CUDA_OVERHEAD, GT_CUDA_BEGIN_CAPTURE) },
    { OTHER("cuStreamEndCapture", GT_CUDA_OVERHEAD, GT_CUDA_END_CAPTURE) },
    { OTHER("cuInit cuCtxCreate cuDevicePrimaryCtxRetain cuGreenCtxCreate cuModuleLoad* "
            "cuModuleGetFunction cuLibraryLoad* cuLibraryGetKernel cuLibraryGetModule "
            "cuKernelGetFunction cuFuncLoad cuLinkAdd* cuLinkComplete",
            GT_STARTUP, GT_CUDA_PLAIN) },
    { OTHER("cu*", GT_CUDA_OVERHEAD, GT_CUDA_PLAIN) },
};

bool gt_describe_driver_call(const char *cupti_name, struct gt_cuda_procedure *procedure)
{
    /* What follows the first underscore is a version, or says which default stream is meant. */
    gt_format(procedure->name, sizeof procedure->name, "%.*s", (int)strcspn(cupti_name, "_"),
              cupti_name);
    if (gt_matches(procedure->name, left_alone))
        return false;
    for (const struct rule *rule = rules; rule < rules + GT_COUNT(rules); rule++) {
        if (!gt_matches(procedure->name, rule->patterns))
            continue;
        procedure->callee =
            (struct gt_callee){ procedure->name, GT_PATH_CUDA_CALL, rule->state, rule->role };
        procedure->action = rule->action;
        procedure->stream = rule->stream;
        procedure->event = rule->event;
        procedure->is_per_thread = strstr(cupti_name, "_pt") != NULL;
        return true;
    }
    return false;
}
