#include "common/fold/fold.h"

#include <string.h>

bool gt_fold_init(struct gt_fold *fold, const struct gt_names *names, uint64_t slice_ns)
{
    *fold = (struct gt_fold){ 0 };
    return gt_sweep_init(&fold->sweep, names, slice_ns) && gt_vec_resize(&fold->open_marks, 1);
}

void gt_fold_skip_to(struct gt_fold *fold, uint64_t time)
{
    fold->known_until = fold->sweep.totals.overall.wall_ns = time;
}

void gt_fold_release(struct gt_fold *fold)
{
    gt_sweep_release(&fold->sweep);
    gt_launches_release(&fold->launches);
    gt_traffic_release(&fold->traffic);
    gt_gpu_rows_release(&fold->gpu_rows);
    gt_vec_release(&fold->backlog);
    gt_vec_release(&fold->open_marks);
}

static const struct gt_path *path_of(const struct gt_fold *fold, uint32_t id)
{
    return &fold->sweep.names->paths.items[id];
}

/* Sweeps the backlog up to limit, and returns how many stretches that used up. */
static size_t sweep_backlog(const struct gt_fold *fold, struct gt_sweep *sweep, uint64_t limit)
{
    size_t used = 0;
    for (; used < fold->backlog.count && sweep->totals.overall.wall_ns < limit; used++) {
        struct gt_stretch stretch = fold->backlog.items[used];
        if (stretch.end > limit) {
            stretch.end = limit;
            gt_sweep_advance(sweep, stretch);
            break;
        }
        gt_sweep_advance(sweep, stretch);
    }
    return used;
}

static void settle_until(struct gt_fold *fold, uint64_t limit)
{
    size_t used = sweep_backlog(fold, &fold->sweep, limit);
    fold->backlog.count -= used;
    if (used)
        memmove(fold->backlog.items, fold->backlog.items + used,
                fold->backlog.count * sizeof(struct gt_stretch));
}

static bool is_awaited_kernel(const struct gt_fold *fold, const struct gt_launch *launch)
{
    return !launch->is_recorded && !launch->has_failed &&
           path_of(fold, launch->path)->kind == GT_PATH_KERNEL;
}

static void forget_oldest_launch(struct gt_fold *fold)
{
    const struct gt_launch *launch = gt_launch_at(&fold->launches, fold->launches.oldest);
    if (!launch->is_graph && is_awaited_kernel(fold, launch))
        fold->sweep.totals.overall.unrecorded_launches++;
    gt_launches_forget_oldest(&fold->launches);
}

/* Settles what no awaited record can change. */
static void settle(struct gt_fold *fold)
{
    struct gt_launches *launches = &fold->launches;
    while (!gt_launches_empty(launches) && !gt_launch_at(launches, launches->oldest)->is_open)
        forget_oldest_launch(fold);
    uint64_t limit = gt_launches_horizon(launches);
    /* Stopping short of the end leaves a backlog, behind which later time queues. */
    if (fold->awaits_migrations)
        limit = gt_min(limit, gt_min(fold->flush_ns[1], gt_excess(fold->known_until, 1)));
    settle_until(fold, limit);
}

/*
 * Prepares to settle up to limit although records are missing. A kernel that has been through a
 * flush, and that nothing shows to be over, is most likely still running.
 */
static void estimate_until(const struct gt_fold *fold, struct gt_sweep *sweep, uint64_t limit)
{
    const struct gt_launches *launches = &fold->launches;
    uint64_t now = sweep->totals.overall.wall_ns;
    sweep->totals.overall.estimated_ns +=
        gt_excess(limit, gt_max(now, gt_launches_horizon(launches)));
    for (uint64_t number = launches->oldest; number < launches->next; number++) {
        const struct gt_launch *launch = gt_launch_at(launches, number);
        if (launch->is_open && launch->is_stale && is_awaited_kernel(fold, launch) &&
            !gt_launch_has_ended(launches, launch)) {
            uint64_t start = gt_max(now, launch->time);
            gt_sweep_add_work(sweep, (struct gt_work){ start, gt_max(start, limit), launch->path });
            return;
        }
    }
}

static void force_until(struct gt_fold *fold, uint64_t limit)
{
    limit = gt_min(limit, fold->known_until);
    estimate_until(fold, &fold->sweep, limit);
    settle_until(fold, limit);
}

void gt_fold_defer(struct gt_fold *fold, struct gt_stretch stretch)
{
    if (fold->backlog.count == GT_MAX_BACKLOG)
        force_until(fold, fold->backlog.items[GT_MAX_BACKLOG / 2].end);
    if (!gt_vec_add(&fold->backlog, stretch)) {
        force_until(fold, stretch.end);
        gt_sweep_advance(&fold->sweep, stretch);
    }
}

static void fold_launch(struct gt_fold *fold, const struct gt_event *event)
{
    struct gt_launches *launches = &fold->launches;
    if (launches->next - launches->oldest == GT_MAX_LAUNCHES) {
        uint64_t keep_from = launches->oldest + GT_MAX_LAUNCHES / 4;
        force_until(fold, gt_launch_at(launches, keep_from)->time);
        while (launches->oldest < keep_from)
            gt_launches_forget_oldest(launches);
    }
    gt_launches_add(launches, event);
}

static void fold_work(struct gt_fold *fold, const struct gt_event *event)
{
    bool is_kernel = path_of(fold, event->path)->kind == GT_PATH_KERNEL;
    struct gt_path_totals *row = &fold->sweep.totals.paths.items[event->path];
    row->calls += event->details.count;
    row->elapsed_ns += event->end - event->start;
    row->bytes_sent += is_kernel ? 0 : event->details.sent;
    gt_sum_work(&fold->gpu_rows, &fold->sweep.totals, event, is_kernel);
    if (!(path_of(fold, event->path)->detail & GT_WORK_MIGRATES))
        gt_launches_note_record(&fold->launches, event->serial);
    gt_sweep_add_work(&fold->sweep, (struct gt_work){ event->start, event->end, event->path });

    /* One open graph can hold the horizon while its kernels come in by the million. */
    size_t waiting = 0;
    for (int id = 0; id < GT_TRACK_COUNT; id++)
        waiting += gt_work_queue_count(&fold->sweep.tracks[id].waiting);
    if (waiting >= GT_MAX_BACKLOG / 2 &&
        fold->sweep.totals.overall.wall_ns < gt_min(event->start, fold->known_until))
        force_until(fold, event->start);
}

static void fold_other_call(struct gt_fold *fold, const struct gt_event *event)
{
    struct gt_overall *overall = &fold->sweep.totals.overall;
    enum gt_role role = (enum gt_role)path_of(fold, event->path)->detail;
    gt_fold_call(fold, event);
    if (role == GT_ROLE_INIT && !overall->init_end_ns) {
        overall->init_end_ns = event->end;
    } else if (role == GT_ROLE_FINALIZE) {
        overall->finalize_start_ns = event->start;
        overall->finalize_end_ns = event->end;
    } else if (role >= GT_ROLE_LAUNCH && !gt_launches_empty(&fold->launches)) {
        gt_launches_note_call(&fold->launches, event, role);
    }
}

static void fold_message(struct gt_fold *fold, const struct gt_event *event)
{
    gt_fold_count(fold, &fold->sweep.totals.paths.items[event->path], event);
}

static bool is_lead(const struct gt_fold *fold, const struct gt_event *event)
{
    return event->thread == fold->sweep.totals.overall.lead_thread;
}

/* elapsed_ns holds the ends less the begins, so no thread needs a stack here. */
static void fold_mark(struct gt_fold *fold, const struct gt_event *event)
{
    struct gt_path_totals *row = &fold->sweep.totals.paths.items[event->path];
    bool begins = event->kind == GT_EVENT_BEGIN;
    fold->last_mark_ns = gt_max(fold->last_mark_ns, event->start);
    if (begins || fold->open_marks.items[event->path]) {
        fold->open_marks.items[event->path] += begins ? 1 : -UINT64_C(1);
        row->elapsed_ns += begins ? -event->start : event->start;
        row->calls += event->details.count;
    }
    if (is_lead(fold, event)) {
        gt_fold_host_time(fold, event->start, fold->mark, false);
        fold->mark = begins ? event->path : (uint32_t)path_of(fold, event->path)->parent;
    }
}

static void fold_progress(struct gt_fold *fold, const struct gt_event *event)
{
    if (!is_lead(fold, event))
        return;
    gt_fold_host_time(fold, gt_excess(event->start, event->details.received), fold->mark, false);
    gt_fold_host_time(fold, event->start, fold->mark, true);
    if (event->end > fold->known_until)
        fold->progress = *event;
    gt_fold_host_time(fold, event->end, event->path ? event->path : fold->mark, false);
}

static void fold_context(struct gt_fold *fold, const struct gt_event *event)
{
    if (event->details.flags & GT_LEADS) {
        fold->sweep.totals.overall.lead_thread = event->thread;
        fold->mark = event->path;
    }
}

static void fold_flush(struct gt_fold *fold, const struct gt_event *event)
{
    if (!(event->details.flags & GT_PARTIAL)) {
        gt_launches_note_flush(&fold->launches);
        fold->flush_ns[1] = fold->flush_ns[0];
        fold->flush_ns[0] = event->start;
    }
    settle(fold);
}

static void fold_remark(struct gt_fold *fold, const struct gt_event *event)
{
    gt_sum_remark(&fold->gpu_rows, &fold->sweep.totals, event);
    if (event->details.tag == GT_REMARK_GPU_FAULTS)
        gt_sweep_add_fault(&fold->sweep, event->start, event->end);
    if (event->details.tag == GT_REMARK_MANAGED_MEMORY && !fold->awaits_migrations) {
        fold->awaits_migrations = true;
        gt_fold_defer(fold,
                      (struct gt_stretch){ fold->known_until, fold->mark, fold->mark, false });
    }
}

static void fold_sample(struct gt_fold *fold, const struct gt_event *event)
{
    struct gt_path_totals *row = &fold->sweep.totals.paths.items[event->path];
    *(is_lead(fold, event) ? &row->samples : &row->worker_samples) += event->details.count;
}

void gt_fold_event_slow(struct gt_fold *fold, const struct gt_event *event)
{
    static void (*const by_kind[])(struct gt_fold *, const struct gt_event *) = {
        [GT_EVENT_CALL] = fold_other_call,   [GT_EVENT_MESSAGE] = fold_message,
        [GT_EVENT_BEGIN] = fold_mark,        [GT_EVENT_END] = fold_mark,
        [GT_EVENT_PROGRESS] = fold_progress, [GT_EVENT_CONTEXT] = fold_context,
        [GT_EVENT_LAUNCH] = fold_launch,     [GT_EVENT_WORK] = fold_work,
        [GT_EVENT_FLUSH] = fold_flush,       [GT_EVENT_SAMPLE] = fold_sample,
        [GT_EVENT_REMARK] = fold_remark,
    };
    size_t rows = (size_t)event->path + 1;
    if (rows > fold->sweep.totals.paths.count &&
        !(gt_vec_resize(&fold->open_marks, rows) && gt_vec_resize(&fold->sweep.totals.paths, rows)))
        return;
    if (event->kind < GT_COUNT(by_kind))
        by_kind[event->kind](fold, event);
}

static void count_unfinished(const struct gt_fold *fold, struct gt_totals *totals)
{
    const struct gt_launches *launches = &fold->launches;
    for (uint64_t number = launches->oldest; number < launches->next; number++) {
        const struct gt_launch *launch = gt_launch_at(launches, number);
        if (is_awaited_kernel(fold, launch) && !(launch->is_graph && !launch->is_open))
            totals->paths.items[launch->path].unfinished++;
    }
}

bool gt_fold_view(const struct gt_fold *fold, bool is_final, struct gt_sweep *view)
{
    if (!gt_sweep_copy(view, &fold->sweep))
        return false;
    if (!is_final)
        estimate_until(fold, view, fold->known_until);
    sweep_backlog(fold, view, fold->known_until);

    struct gt_path_totals *rows = view->totals.paths.items;
    uint64_t now = gt_max(fold->known_until, fold->last_mark_ns);
    for (size_t id = 0; id < view->totals.paths.count; id++)
        rows[id].elapsed_ns += fold->open_marks.items[id] * now;
    if (fold->progress.path && fold->progress.end == fold->known_until)
        rows[fold->progress.path].elapsed_ns += fold->progress.end - fold->progress.start;
    count_unfinished(fold, &view->totals);
    return true;
}
