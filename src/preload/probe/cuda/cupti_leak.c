#include "preload/probe/cuda/cupti_leak.h"

#include "preload/probe/cuda/cupti_library.h"
#include "preload/probe/process.h"
#include "preload/record/runtime.h"

#include <stdatomic.h>

/* As measured; see docs/gpu.md. Kernels in a graph lose nothing. */
enum {
    FIRST_LEAKING_API = 130000,
    FIRST_MENDED_API = 130400,
    BYTES_A_LAUNCH = 32,
    TOLD_MEGABYTES = 128,
    TOLD_LAUNCHES = TOLD_MEGABYTES * 1000000 / BYTES_A_LAUNCH,
};

void gt_count_launch_for_cupti_leak(void)
{
    static _Atomic uint64_t launches;
    if (gt_cupti.api_version < FIRST_LEAKING_API || gt_cupti.api_version >= FIRST_MENDED_API ||
        !gt_process_speaks_for_job())
        return;
    if (atomic_fetch_add_explicit(&launches, 1, memory_order_relaxed) + 1 == TOLD_LAUNCHES)
        gt_say("CUPTI 13.0 to 13.3 leak %d bytes a kernel launch, %d MB in this rank so far; for "
               "long runs, set GPUTRACE_CUPTI to the libcupti.so.13 of 13.4 or later (pip install "
               "nvidia-cuda-cupti)",
               BYTES_A_LAUNCH, TOLD_MEGABYTES);
}
