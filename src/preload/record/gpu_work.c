#include "preload/record/gpu_work.h"

#include "common/base/hash.h"
#include "preload/record/facts.h"
#include "preload/record/names.h"

enum {
    WORK_PATHS = 1 << 10
};

/* The path of GPU work under the call that launched it. What MPI launches is communication. */
static uint32_t path_under_launch(uint32_t launch, uint32_t work)
{
    static struct {
        uint32_t launch, work, path;
    } recent[WORK_PATHS];
    size_t slot = gt_hash_pair(launch, work) % WORK_PATHS;
    if (recent[slot].launch != launch || recent[slot].work != work) {
        struct gt_path path = *gt_path(work);
        path.parent = gt_path(launch)->parent;
        path.detail |= gt_path(launch)->detail;
        if (path.detail & GT_WORK_OF_MPI)
            path.state = GT_COMMUNICATION;
        recent[slot].launch = launch;
        recent[slot].work = work;
        recent[slot].path = gt_intern_leaf(path);
    }
    return recent[slot].path;
}

/* Records come roughly in order, so an id far below the last means that 32 bits ran out. */
static void count_oddities(uint32_t correlation, bool is_orphan)
{
    static uint32_t highest;
    bool is_later = !highest || (int32_t)(correlation - highest) > 0;
    bool has_wrapped = is_later && correlation < highest;
    if (is_later && !is_orphan)
        highest = correlation;
    if (gt_likely(!has_wrapped && !is_orphan))
        return;
    struct gt_cuda *cuda = &gt_facts_lock()->cuda;
    *(is_orphan ? &cuda->orphan_records : &cuda->wrapped_ids) += 1;
    gt_facts_unlock();
}

void gt_tie_to_launch(const struct gt_launches *launches, struct gt_event *work)
{
    if (gt_path(work->path)->detail & GT_WORK_MIGRATES)
        return;
    const struct gt_launch *launch = gt_launches_find(launches, work->serial);
    count_oddities(work->serial, !launch);
    if (!launch)
        return;
    work->path = path_under_launch(launch->path, work->path);
    /* GPU times are interpolated, and can seem to precede the launch. */
    uint64_t too_early = gt_excess(launch->time, work->start);
    work->start += too_early;
    work->end += too_early;
}
