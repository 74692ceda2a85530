/*
 * The CUDA driver calls the entry point below from the program's own cuInit, because
 * CUDA_INJECTION64_PATH names this library. So we never initialise CUDA ourselves, and a
 * statically linked runtime is no obstacle.
 */
#include "common/base/text.h"
#include "preload/probe/process.h"

#include "preload/record/thread.h"

#include <errno.h>

#ifdef GT_HAVE_CUPTI

#include "preload/probe/cuda/activity.h"
#include "preload/probe/cuda/callbacks.h"
#include "preload/probe/cuda/host_buffers.h"
#include "preload/probe/cuda/other_tools.h"

static void stop_tracing(void)
{
    gt_cuda_callbacks_stop();
    gt_cuda_activity_stop();
}

static bool start_tracing(const void *hook_frame, struct gt_error *error)
{
    gt_cuda_note_init(hook_frame);
    if (gt_cupti_load(error) && gt_cuda_callbacks_start(error) && gt_cuda_activity_start(error)) {
        gt_watch_mpi_buffers();
        gt_on_cupti_wanted(stop_tracing);
        return true;
    }
    gt_cuda_callbacks_stop();
    return false;
}

#else

static bool start_tracing(const void *hook_frame, struct gt_error *error)
{
    (void)hook_frame;
    return gt_fail(error, "gputrace was built without the CUPTI headers; rebuild it with "
                          "-Dtoolkit set to a CUDA toolkit");
}

#endif

GT_EXPORT int InitializeInjection(void);

int InitializeInjection(void)
{
    static _Atomic bool was_called;
    int saved_errno = errno;
    unsigned traps = gt_mask_float_traps();
    struct gt_error error;
    if (!atomic_exchange(&was_called, true) && gt_process_becomes_rank() &&
        !start_tracing(__builtin_frame_address(0), &error))
        gt_process_cannot_trace_cuda(error.message);
    gt_restore_float_traps(traps);
    errno = saved_errno;
    return 1;
}
