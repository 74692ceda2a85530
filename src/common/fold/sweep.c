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
        copied = copied && gt_work_queue_copy(&to->tracks[id].waiting, &from->tracks[id].waiting);
    }
    return copied;
}

void gt_sweep_release(struct gt_sweep *sweep)
{
    gt_totals_release(&sweep->totals);
    for (int id = 0; id < GT_TRACK_COUNT; id++)
        gt_work_queue_release(&sweep->tracks[id].waiting);
}

void gt_sweep_listen(struct gt_sweep *sweep, gt_charge_listener *on_charge, void *listener)
{
    sweep->on_charge = on_charge;
    sweep->listener = listener;
    /* Never clear, so the quick path, which tells nobody, is not taken. */
    sweep->busy_until = UINT64_MAX;
}

static enum gt_state state_of(const struct gt_sweep *sweep, uint32_t path)
{
    return (enum gt_state)sweep->names->paths.items[path].state;
}

static enum gt_track_id track_of(const struct gt_path *path)
{
    if ((path->detail & GT_WORK_MIGRATES) && !path->parent)
        return GT_TRACK_MIGRATION;
    return path->state == GT_GPU_COMPUTE ? GT_TRACK_COMPUTE
           : path->state == GT_TRANSFER  ? GT_TRACK_TRANSFER
                                         : GT_TRACK_COMMUNICATION;
}

void gt_sweep_add_fault(struct gt_sweep *sweep, uint64_t start, uint64_t end)
{
    if (end > gt_max(sweep->totals.overall.wall_ns, start) &&
        gt_work_queue_add(&sweep->tracks[GT_TRACK_FAULT].waiting,
                          (struct gt_work){ start, end, 0 }))
        sweep->busy_until = gt_max(sweep->busy_until, end);
}

void gt_sweep_add_work(struct gt_sweep *sweep, struct gt_work work)
{
    enum gt_track_id id = track_of(&sweep->names->paths.items[work.path]);
    struct gt_overall *overall = &sweep->totals.overall;
    overall->late_work_ns += gt_excess(gt_min(work.end, overall->wall_ns), work.start);
    if (work.end <= gt_max(overall->wall_ns, work.start))
        return;
    if (gt_work_queue_add(&sweep->tracks[id].waiting, work))
        sweep->busy_until = gt_max(sweep->busy_until, work.end);
    else
        overall->late_work_ns += work.end - gt_max(overall->wall_ns, work.start);
}

/* Makes running the earliest started work that runs at now. Returns when that next changes. */
static uint64_t update_track(struct gt_track *track, uint64_t now)
{
    while (track->running.end <= now) {
        if (gt_work_queue_count(&track->waiting) == 0)
            return UINT64_MAX;
        uint64_t next_start = gt_work_queue_first(&track->waiting)->start;
        if (next_start > now)
            return next_start;
        track->running = gt_work_queue_take(&track->waiting);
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

/* The path of what runs on the track now, or 0. */
static uint32_t running_path(const struct gt_sweep *sweep, enum gt_track_id id)
{
    const struct gt_work *work = &sweep->tracks[id].running;
    return work->end > sweep->totals.overall.wall_ns ? work->path : 0;
}

/* GPU work wins a tie with the thread: the instant goes to the phase that launched it. */
static uint32_t foremost_path(const struct gt_sweep *sweep, uint32_t thread_path)
{
    uint32_t winner = thread_path;
    for (int id = 0; id <= GT_TRACK_COMMUNICATION; id++) {
        uint32_t path = running_path(sweep, id);
        if (path && state_of(sweep, path) <= state_of(sweep, winner))
            winner = path;
    }
    return winner;
}

static void note_hidden(struct gt_sweep *sweep, uint32_t thread_path, enum gt_state state,
                        uint64_t length)
{
    struct gt_path_totals *rows = sweep->totals.paths.items;
    uint64_t now = sweep->totals.overall.wall_ns;
    uint32_t copy = running_path(sweep, GT_TRACK_TRANSFER);
    copy = copy ? copy : running_path(sweep, GT_TRACK_MIGRATION);
    /* A thread in a copy call under a kernel only waits for it, so that is not hidden transfer. */
    if (state < GT_TRANSFER && copy)
        rows[copy].hidden_ns += length;
    uint32_t exchange = running_path(sweep, GT_TRACK_COMMUNICATION);
    bool thread_communicates = state_of(sweep, thread_path) == GT_COMMUNICATION;
    if (exchange || thread_communicates)
        rows[exchange ? exchange : thread_path].hidden_ns += length;
    if (thread_communicates && sweep->on_hidden)
        sweep->on_hidden(sweep->listener, now, now + length);
}

/* Charges a length of time in which nothing starts or ends. */
static void charge(struct gt_sweep *sweep, struct gt_stretch stretch, uint64_t length)
{
    struct gt_totals *totals = &sweep->totals;
    uint32_t winner = foremost_path(sweep, stretch.path);
    struct gt_path_totals *row = &totals->paths.items[winner];
    enum gt_state state = state_of(sweep, winner);
    bool is_stalled = state == GT_GPU_COMPUTE &&
                      sweep->tracks[GT_TRACK_FAULT].running.end > totals->overall.wall_ns;
    row->faulting_ns += is_stalled ? length : 0;
    /* A migration has no phase of its own, so it takes that of whatever it holds up. */
    if (running_path(sweep, GT_TRACK_MIGRATION) && (is_stalled || state > GT_TRANSFER)) {
        state = GT_TRANSFER;
        row->migration_ns += length;
    } else {
        row->charged_ns += length;
    }
    totals->slices.items[totals->slices.count - 1].state_ns[state] += length;
    if (state == GT_HOST_COMPUTE && stretch.is_blocked)
        row->blocked_ns += length;
    if (state < GT_COMMUNICATION)
        note_hidden(sweep, stretch.path, state, length);
    uint64_t now = totals->overall.wall_ns;
    if (sweep->on_charge)
        sweep->on_charge(sweep->listener, (struct gt_work){ now, now + length, winner }, state);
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
