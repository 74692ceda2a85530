#include "report/export/stream/gpu.h"

#include <string.h>

enum {
    BATCH = 1 << 16,
    LAUNCHES = 4 * BATCH,
};

/* GPU times are interpolated, so work that ran in turn can seem to overlap by this much. */
static const uint64_t jitter_ns = 5 * GT_MICROSECOND;

void gt_gpu_take_launch(struct gt_gpu_lanes *gpu, const struct gt_event *event,
                        struct gt_span_lane *thread)
{
    size_t place = event->serial % LAUNCHES;
    if (place >= gpu->launches.count)
        gt_vec_resize(&gpu->launches, place + 1);
    gpu->launches.items[place] =
        (struct gt_launch_site){ event->serial, gt_source_time(gpu->source, event->start), thread };
}

static void tie_to_launch(struct gt_gpu_lanes *gpu, struct gt_span *work)
{
    size_t place = work->serial % LAUNCHES;
    const struct gt_launch_site *site =
        place < gpu->launches.count ? &gpu->launches.items[place] : NULL;
    if (!site || !site->lane || site->correlation != work->serial ||
        !gt_source_shows(gpu->source, site->ns))
        return;
    gt_source_announce(gpu->source, site->lane);
    work->launch_lane = site->lane;
    work->launch_ns = site->ns;
}

/* The branches of a graph run side by side on one stream, and each then needs a lane. */
static void emit_work(struct gt_gpu_lanes *gpu, const struct gt_event *event)
{
    struct gt_source *source = gpu->source;
    struct gt_span work = gt_source_span(source, event, NULL);
    struct gt_span_lane wanted = { .rank = source->rank,
                                   .kind = GT_LANE_GPU,
                                   .number = event->details.group,
                                   .device = (uint32_t)event->details.peer };
    const struct gt_path *path = gt_path_of(source->rank, event->path);
    if (work.kind == GT_SPAN_COPY && (path->detail & GT_WORK_MIGRATES) && !wanted.number)
        wanted.name = "page migrations";
    uint64_t overlap_ns = UINT64_MAX;
    for (uint32_t layer = 0; overlap_ns > jitter_ns; layer++) {
        work.lane = gt_source_lane(source, wanted, layer);
        overlap_ns = gt_excess(work.lane->busy_until_ns, work.start_ns);
    }
    work.start_ns += overlap_ns;
    work.lane->busy_until_ns = work.end_ns += overlap_ns;
    work.bytes_sent = work.kind == GT_SPAN_KERNEL ? 0 : event->details.sent;
    tie_to_launch(gpu, &work);
    gt_source_emit(source, &work);
}

static int by_start(const void *left, const void *right)
{
    return GT_COMPARE(((const struct gt_event *)left)->start,
                      ((const struct gt_event *)right)->start);
}

static void emit_earliest(struct gt_gpu_lanes *gpu, size_t count)
{
    gt_vec_sort(&gpu->work, by_start);
    for (size_t i = 0; i < count; i++)
        emit_work(gpu, &gpu->work.items[i]);
    gpu->work.count -= count;
    if (gpu->work.count)
        memmove(gpu->work.items, gpu->work.items + count,
                gpu->work.count * sizeof *gpu->work.items);
}

void gt_gpu_take_work(struct gt_gpu_lanes *gpu, const struct gt_event *event)
{
    gt_vec_add(&gpu->work, *event);
    if (gpu->work.count == BATCH)
        emit_earliest(gpu, BATCH - BATCH / 4);
}

void gt_gpu_end(struct gt_gpu_lanes *gpu)
{
    emit_earliest(gpu, gpu->work.count);
    gt_vec_release(&gpu->work);
    gt_vec_release(&gpu->launches);
}
