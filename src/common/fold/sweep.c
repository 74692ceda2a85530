#include "common/fold/sweep.h"

bool gt_sweep_init(struct gt_sweep *sweep, const struct gt_names *names, uint64_t slice_ns)
{
    *sweep = (struct gt_sweep){ .names = names };
    sweep->totals.overall.slice_ns = gt_max(slice_ns, 1);
    sweep->slice_stop = slice_ns / 2;
    return gt_vec_reserve(&sweep->totals.slices, (size_t)GT_SLICES) &&
           gt_vec_resize(&sweep->totals.slices, 1) && gt_vec_resize(&sweep->totals.paths, 1);
}

bool gt_sweep_copy(struct gt_sweep *to, const struct gt_sweep *from)
{
    to->names = from->names;
    to->busy_until = from->busy_until;
    to->slice_stop = from->slice_stop;
    bool copied = gt_vec_reserve(&to->totals.slices, (size_t)GT_SLICES) &&
                  gt_totals_copy(&to->totals, &from->totals);
    for (int id = 0; id < GT_TRACK_COUNT; id++) {
        to->tracks[id].running = from->tracks[id].running;
        copied = copied && gt_vec_copy(&to->tracks[id].waiting, &from->tracks[id].waiting);
    }
    return copied;
}

void gt_sweep_release(struct gt_sweep *sweep)
{
    gt_totals_release(&sweep->totals);
    for (int id = 0; id < GT_TRACK_COUNT; id++)
        gt_vec_release(&sweep->tracks[id].waiting);
}

/* Ties are broken too, so that the result does not depend on the order of the records. */
static bool starts_before(const struct gt_work *a, const struct gt_work *b)
{
    return a->start != b->start ? a->start < b->start : a->path < b->path;
}

static bool heap_push(struct gt_track *track, struct gt_work work)
{
    if (!gt_vec_add(&track->waiting, work))
        return false;
    struct gt_work *heap = track->waiting.items;
    size_t at = track->waiting.count - 1;
    for (; at > 0 && starts_before(&work, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = work;
    return true;
}

static struct gt_work heap_pop(struct gt_track *track)
{
    struct gt_work *heap = track->waiting.items;
    struct gt_work first = heap[0];
    size_t count = --track->waiting.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && starts_before(&heap[child + 1], &heap[child]);
        if (!starts_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static enum gt_state state_of(const struct gt_sweep *sweep, uint32_t path)
{
    return (enum gt_state)sweep->names->paths.items[path].state;
}

void gt_sweep_add_work(struct gt_sweep *sweep, struct gt_work work)
{
    enum gt_state state = state_of(sweep, work.path);
    enum gt_track_id id = state == GT_GPU_COMPUTE ? GT_TRACK_COMPUTE
                          : state == GT_TRANSFER  ? GT_TRACK_TRANSFER
                                                  : GT_TRACK_COMMUNICATION;
    struct gt_overall *overall = &sweep->totals.overall;
    overall->late_work_ns += gt_excess(gt_min(work.end, overall->wall_ns), work.start);
    if (work.end <= gt_max(overall->wall_ns, work.start))
        return;
    if (heap_push(&sweep->tracks[id], work))
        sweep->busy_until = gt_max(sweep->busy_until, work.end);
    else
        overall->late_work_ns += work.end - gt_max(overall->wall_ns, work.start);
}

/* Makes running the earliest started work that runs at now. Returns when that next changes. */
static uint64_t update_track(struct gt_track *track, uint64_t now)
{
    while (track->running.end <= now) {
        if (track->waiting.count == 0)
            return UINT64_MAX;
        if (track->waiting.items[0].start > now)
            return track->waiting.items[0].start;
        track->running = heap_pop(track);
    }
    return track->running.end;
}

static void double_slices(struct gt_totals *totals)
{
    struct gt_slice *slices = totals->slices.items;
    totals->slices.count /= 2;
    totals->overall.slice_ns *= 2;
    for (size_t i = 0; i < totals->slices.count; i++) {
        struct gt_slice merged = slices[2 * i + 1];
        for (int state = 0; state < GT_STATE_COUNT; state++)
            merged.state_ns[state] += slices[2 * i].state_ns[state];
        slices[i] = merged;
    }
}

/* At a slice's middle, notes the phase; at its end, starts the next. */
static void pass_slice_stop(struct gt_sweep *sweep, uint32_t mark)
{
    struct gt_totals *totals = &sweep->totals;
    uint64_t slice_end = totals->slices.count * totals->overall.slice_ns;
    if (sweep->slice_stop < slice_end) {
        totals->slices.items[totals->slices.count - 1].mark = mark;
        sweep->slice_stop = slice_end;
        return;
    }
    if (totals->slices.count == GT_SLICES)
        double_slices(totals);
    totals->slices.items[totals->slices.count++] = (struct gt_slice){ .mark = mark };
    sweep->slice_stop = slice_end + totals->overall.slice_ns / 2;
}

/* Charges a length of time in which nothing starts or ends. */
static void charge(struct gt_sweep *sweep, struct gt_stretch stretch, uint64_t length)
{
    struct gt_totals *totals = &sweep->totals;
    struct gt_path_totals *rows = totals->paths.items;
    const struct gt_work *running[GT_TRACK_COUNT] = { 0 };
    uint32_t winner = stretch.path;

    /* GPU work wins a tie with the thread: the instant goes to the phase that launched it. */
    for (int id = 0; id < GT_TRACK_COUNT; id++) {
        if (sweep->tracks[id].running.end <= totals->overall.wall_ns)
            continue;
        running[id] = &sweep->tracks[id].running;
        if (state_of(sweep, running[id]->path) <= state_of(sweep, winner))
            winner = running[id]->path;
    }
    enum gt_state state = state_of(sweep, winner);
    rows[winner].charged_ns += length;
    totals->slices.items[totals->slices.count - 1].state_ns[state] += length;
    if (state == GT_HOST_COMPUTE && stretch.is_blocked)
        rows[winner].blocked_ns += length;

    /* A thread in a copy call under a kernel only waits for it, so that is not hidden transfer. */
    if (state < GT_TRANSFER && running[GT_TRACK_TRANSFER])
        rows[running[GT_TRACK_TRANSFER]->path].hidden_ns += length;
    if (state >= GT_COMMUNICATION)
        return;
    bool thread_communicates = state_of(sweep, stretch.path) == GT_COMMUNICATION;
    if (running[GT_TRACK_COMMUNICATION])
        rows[running[GT_TRACK_COMMUNICATION]->path].hidden_ns += length;
    else if (thread_communicates)
        rows[stretch.path].hidden_ns += length;
    if (thread_communicates && sweep->on_hidden)
        sweep->on_hidden(sweep->listener, totals->overall.wall_ns,
                         totals->overall.wall_ns + length);
}

void gt_sweep_advance_slow(struct gt_sweep *sweep, struct gt_stretch stretch)
{
    uint64_t *now = &sweep->totals.overall.wall_ns;
    while (*now < stretch.end) {
        while (*now >= sweep->slice_stop)
            pass_slice_stop(sweep, stretch.mark);
        uint64_t until = gt_min(stretch.end, sweep->slice_stop);
        for (int id = 0; id < GT_TRACK_COUNT; id++)
            until = gt_min(until, update_track(&sweep->tracks[id], *now));
        charge(sweep, stretch, until - *now);
        *now = until;
    }
}
