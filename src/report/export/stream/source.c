#include "report/export/stream/source.h"

#include "common/base/hash.h"
#include "report/analyse/clocks.h"
#include "report/analyse/kernel_names.h"

const char *const gt_span_kinds[GT_SPAN_KIND_COUNT] = {
    "state", "phase", "function", "MPI", "CUDA", "kernel", "copy", "memset",
};

static const char *lane_name(const struct gt_span_lane *lane, uint32_t layer)
{
    if (lane->kind == GT_LANE_STATES)
        return "state";
    if (lane->kind == GT_LANE_THREAD)
        return lane->is_lead ? "main thread" : gt_stringf("thread %u", lane->number);
    return gt_stringf("GPU %u %s%s", lane->device,
                      lane->name ? lane->name : gt_stringf("stream %u", lane->number),
                      layer ? gt_stringf(" (%u)", layer + 1) : "");
}

struct gt_span_lane *gt_source_lane(struct gt_source *source, struct gt_span_lane wanted,
                                    uint32_t layer)
{
    uint64_t key = gt_hash_pair(gt_hash_pair((uintptr_t)wanted.rank, layer << 2 | wanted.kind),
                                (uint64_t)wanted.device << 32 | wanted.number);
    struct gt_span_lane *lane = (struct gt_span_lane *)gt_map_get(&source->lanes, key);
    if (lane)
        return lane;
    lane = gt_allocate(sizeof *lane);
    *lane = wanted;
    lane->id = UINT32_MAX;
    lane->is_lead =
        lane->kind == GT_LANE_THREAD && lane->number == lane->rank->data.totals.overall.lead_thread;
    lane->name = lane_name(lane, layer);
    gt_map_set(&source->lanes, key, (uintptr_t)lane);
    return lane;
}

void gt_source_announce(struct gt_source *source, struct gt_span_lane *lane)
{
    if (lane->id != UINT32_MAX)
        return;
    lane->id = source->lane_count++;
    if (source->listener.on_lane)
        source->listener.on_lane(source->listener.context, lane);
}

struct gt_span_name gt_source_name(struct gt_source *source, const char *text)
{
    if (!gt_map_get(&source->name_ids, (uintptr_t)text))
        gt_map_set(&source->name_ids, (uintptr_t)text, source->name_ids.count + 1);
    return (struct gt_span_name){ text,
                                  (uint32_t)gt_map_get(&source->name_ids, (uintptr_t)text) - 1 };
}

static const char *spell_path(const struct gt_source *source, uint32_t id)
{
    const struct gt_path *path = gt_path_of(source->rank, id);
    if (path->kind == GT_PATH_MARK && !(path->detail & GT_MARK_LIBRARY))
        return gt_string(source->run->phases.items[source->rank->paths.items[id].phase].name);
    if (path->kind == GT_PATH_ROOT || path->kind == GT_PATH_FRAME)
        return gt_string("(unknown)");
    const char *name = gt_text_of(source->rank, path->name);
    return path->kind == GT_PATH_KERNEL ? gt_spell_kernel(name) : gt_string(name);
}

static enum gt_span_kind kind_of(const struct gt_event *event, const struct gt_path *path)
{
    if (event->kind == GT_EVENT_WORK)
        return path->kind == GT_PATH_COPY     ? GT_SPAN_COPY
               : path->kind == GT_PATH_MEMSET ? GT_SPAN_MEMSET
                                              : GT_SPAN_KERNEL;
    if (event->kind == GT_EVENT_BEGIN)
        return GT_SPAN_MARK;
    return path->kind == GT_PATH_CUDA_CALL ? GT_SPAN_CUDA : GT_SPAN_MPI;
}

struct gt_span gt_source_span(struct gt_source *source, const struct gt_event *event,
                              struct gt_span_lane *lane)
{
    const struct gt_path *path = gt_path_of(source->rank, event->path);
    struct gt_span_name *name = &source->path_names.items[event->path];
    if (!name->text)
        *name = gt_source_name(source, spell_path(source, event->path));
    return (struct gt_span){ .start_ns = gt_source_time(source, event->start),
                             .end_ns = gt_source_time(source, event->end),
                             .lane = lane,
                             .kind = kind_of(event, path),
                             .state = (enum gt_state)path->state,
                             .name = name->text,
                             .name_id = name->id,
                             .path = event->path,
                             .details = event->details,
                             .peer = GT_NO_PEER,
                             .serial = event->serial };
}

uint64_t gt_source_time(const struct gt_source *source, uint64_t rank_ns)
{
    return gt_run_time(source->run, source->rank, rank_ns);
}

const struct gt_kept_window *gt_source_window(const struct gt_source *source, uint64_t ns)
{
    size_t low = 0;
    for (size_t high = source->windows.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (source->windows.items[middle].to_ns > ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low < source->windows.count ? &source->windows.items[low] : NULL;
}

bool gt_source_shows(const struct gt_source *source, uint64_t ns)
{
    const struct gt_kept_window *window = gt_source_window(source, ns);
    return window && window->from_ns <= ns;
}

bool gt_source_clip(const struct gt_source *source, struct gt_span *span)
{
    const struct gt_kept_window *window = gt_source_window(source, span->start_ns);
    if (!window)
        return false;
    if (span->start_ns < window->from_ns) {
        if (span->end_ns <= window->from_ns)
            return false;
        span->start_ns = window->from_ns;
        span->details.count = 0;
        span->details.flags &= GT_NESTED | GT_NUMBERED;
        span->bytes_sent = span->bytes_received = span->message_count = 0;
    }
    if (span->end_ns > window->to_ns) {
        window = gt_source_window(source, span->end_ns - 1);
        if (!window || window->from_ns >= span->end_ns)
            span->end_ns =
                (window ? window : source->windows.items + source->windows.count)[-1].to_ns;
    }
    return true;
}

void gt_source_emit(struct gt_source *source, struct gt_span *span)
{
    if (!gt_source_clip(source, span))
        return;
    gt_source_announce(source, span->lane);
    source->span_count++;
    source->listener.on_span(source->listener.context, span);
}
