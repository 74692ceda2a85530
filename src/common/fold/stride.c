/*
 * Most events are the lead thread's MPI calls and marks, in order, while the GPU is idle. Such a
 * stride of events needs no sweep, and its sums can wait in registers until it ends.
 */
#include "common/fold/fold.h"

struct stride {
    const struct gt_path *paths;
    struct gt_path_totals *rows;
    uint64_t now;
    uint64_t in_calls_ns;
    uint64_t mark_origin; /* the phase has had now - in_calls_ns - mark_origin of host time */
    uint64_t calls;
};

GT_INLINE void take_call(struct gt_fold *fold, struct stride *stride, const struct gt_event *event)
{
    struct gt_path_totals *row = &stride->rows[event->path];
    uint64_t length = event->end - event->start;
    stride->now = event->end;
    stride->in_calls_ns += length;
    stride->calls += event->details.count;
    row->calls += event->details.count;
    row->elapsed_ns += length;
    row->charged_ns += length;
    gt_fold_count(fold, row, event);
    if (event->details.size_class)
        gt_traffic_add_wait(&fold->traffic, &fold->sweep.totals, event);
}

GT_INLINE void charge_mark(const struct gt_fold *fold, struct stride *stride)
{
    uint64_t origin = stride->now - stride->in_calls_ns;
    stride->rows[fold->mark].charged_ns += origin - stride->mark_origin;
    stride->mark_origin = origin;
}

/* change is 1 for a begin and -1 for an end. */
GT_INLINE void cross_mark(struct gt_fold *fold, struct stride *stride, const struct gt_event *event,
                          uint64_t change, uint32_t next_mark)
{
    struct gt_path_totals *row = &stride->rows[event->path];
    stride->now = event->start;
    fold->last_mark_ns = gt_max(fold->last_mark_ns, stride->now);
    fold->open_marks.items[event->path] += change;
    row->elapsed_ns -= change * stride->now;
    row->calls += event->details.count;
    charge_mark(fold, stride);
    fold->mark = next_mark;
}

/* Returns false, having done nothing, for an event that ends the stride. */
GT_INLINE bool take(struct gt_fold *fold, struct stride *stride, const struct gt_event *event)
{
    uint32_t path = event->path;
    if (gt_unlikely(path >= fold->sweep.totals.paths.count || event->start < stride->now ||
                    event->end >= fold->sweep.slice_stop))
        return false;
    if (gt_likely(event->kind == GT_EVENT_CALL)) {
        if (stride->paths[path].state != GT_COMMUNICATION || (event->details.flags & GT_NESTED))
            return false;
        take_call(fold, stride, event);
    } else if (event->kind == GT_EVENT_BEGIN) {
        cross_mark(fold, stride, event, 1, path);
    } else if (event->kind == GT_EVENT_END && fold->open_marks.items[path]) {
        cross_mark(fold, stride, event, -UINT64_C(1), (uint32_t)stride->paths[path].parent);
    } else if (event->kind == GT_EVENT_MESSAGE) {
        gt_fold_count(fold, &stride->rows[path], event);
    } else {
        return false;
    }
    return true;
}

/* Returns the first event that was not taken. */
static const struct gt_event *take_stride(struct gt_fold *fold, const struct gt_event *event,
                                          const struct gt_event *end)
{
    struct gt_totals *totals = &fold->sweep.totals;
    struct stride stride = { .paths = fold->sweep.names->paths.items,
                             .rows = totals->paths.items,
                             .now = fold->known_until,
                             .mark_origin = fold->known_until };
    while (event < end && take(fold, &stride, event))
        event++;
    charge_mark(fold, &stride);
    uint64_t *slice = totals->slices.items[totals->slices.count - 1].state_ns;
    slice[GT_COMMUNICATION] += stride.in_calls_ns;
    slice[GT_HOST_COMPUTE] += stride.now - fold->known_until - stride.in_calls_ns;
    totals->overall.lead_calls += stride.calls;
    fold->known_until = totals->overall.wall_ns = stride.now;
    return event;
}

void gt_fold_events(struct gt_fold *fold, const struct gt_event *events, size_t count)
{
    const struct gt_event *end = events + count;
    while (events < end) {
        if (events->thread == fold->sweep.totals.overall.lead_thread && gt_fold_is_current(fold) &&
            fold->sweep.totals.overall.wall_ns == fold->known_until &&
            gt_sweep_is_clear_until(&fold->sweep, events->end))
            events = take_stride(fold, events, end);
        if (events < end)
            gt_fold_event(fold, events++);
    }
}
