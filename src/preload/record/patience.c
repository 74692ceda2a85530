#include "preload/record/patience.h"

#include "preload/record/runtime.h"

static void (*_Atomic current_work)(void);
static struct gt_bell finished;

static void work_and_ring(void)
{
    current_work();
    gt_bell_ring(&finished);
}

bool gt_finishes_in_time(void (*work)(void))
{
    uint32_t before = finished.rings;
    current_work = work;
    if (!gt_start_helper("gputrace-disk", work_and_ring))
        work_and_ring();
    return gt_bell_rings_within(&finished, before, GT_PATIENCE_NS);
}
