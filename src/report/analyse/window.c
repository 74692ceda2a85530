/* The totals of a stretch of the run, folded again from the timelines. */
#include "common/fold/fold.h"
#include "report/analyse/clocks.h"
#include "report/analyse/kept.h"
#include "report/analyse/parallel.h"
#include "report/analyse/replay.h"
#include "report/analyse/stages.h"

static uint64_t clamp_to(struct gt_window window, uint64_t time)
{
    int64_t inside = (int64_t)time > window.to_ns ? window.to_ns : (int64_t)time;
    return inside > window.from_ns ? (uint64_t)(inside - window.from_ns) : 0;
}

/* What starts outside the window is not counted, and time outside it is squeezed to nothing. */
static void clip(struct gt_window window, struct gt_event *event)
{
    struct gt_details *details = &event->details;
    uint64_t blocked_since = gt_excess(event->start, details->received);
    if ((int64_t)event->start < window.from_ns || (int64_t)event->start >= window.to_ns) {
        details->count = 0;
        details->sent = details->received = 0;
        details->size_class = 0;
        details->flags &= ~GT_SENDS;
    }
    event->start = clamp_to(window, event->start);
    event->end = clamp_to(window, event->end);
    if (event->kind == GT_EVENT_PROGRESS)
        details->received = event->start - clamp_to(window, blocked_since);
}

struct gt_totals gt_fold_window(const struct gt_rank *rank, struct gt_window window)
{
    struct gt_fold fold;
    struct gt_replay replay;
    struct gt_event event;
    gt_fold_init(&fold, &rank->data.names, window.slice_ns);
    gt_fold_skip_to(&fold, clamp_to(window, 0));
    gt_replay_open(&replay, rank);
    while (gt_replay_next(&replay, &event)) {
        clip(window, &event);
        gt_fold_event(&fold, &event);
    }
    gt_replay_close(&replay);

    struct gt_sweep view = { 0 };
    gt_fold_view(&fold, rank->data.process.complete, &view);
    struct gt_totals totals = view.totals;
    view.totals = (struct gt_totals){ 0 };
    gt_vec_resize(&totals.paths, rank->data.names.paths.count);
    gt_sweep_release(&view);
    gt_fold_release(&fold);
    return totals;
}

static bool lack_timeline(struct gt_run *run, const struct gt_rank *rank, struct gt_error *error)
{
    if (!run->request->takes_part)
        return gt_fail(
            error, "%s: --from and --to need a timeline of all the time between, and %s %s",
            run->path, gt_rank_list(&rank->data.process.rank, 1), gt_explain_timeline(run, rank));
    run->is_window = false;
    gt_add_note(run, (struct gt_note){ .text = "The timeline lacks part of --from to --to, so the "
                                               "totals are those of the whole run" });
    return true;
}

/* The use of cores is known only for the whole run. Sleep has a bound in the window's own times. */
static void keep_mean_rates(struct gt_snapshot *data, double share)
{
    struct gt_usage *usage = &data->usage;
    uint64_t *const times[] = { &data->process.cpu_ns,      &data->process.tracer_cpu_ns,
                                &usage->running_ns,         &usage->queued_ns,
                                &usage->workers_running_ns, &usage->workers_queued_ns };
    for (size_t i = 0; i < GT_COUNT(times); i++)
        *times[i] = gt_whole((double)*times[i] * share);
    data->sleeps.count = 0;
}

static void narrow_rank(void *context, size_t index)
{
    const struct gt_run *run = context;
    struct gt_rank *rank = &run->ranks.items[index];
    struct gt_kept_window part = { run->from_ns, run->to_ns };
    if (!rank->timeline_is_whole)
        gt_covers_window(run, rank, &part);
    int64_t from_ns = gt_rank_time(run, rank, part.from_ns);
    struct gt_window window = { .from_ns = from_ns > 0 ? from_ns : 0,
                                .to_ns = gt_rank_time(run, rank, part.to_ns),
                                .slice_ns = 64 * GT_MICROSECOND };
    struct gt_totals totals = gt_fold_window(rank, window);
    keep_mean_rates(&rank->data,
                    (double)totals.overall.wall_ns / (double)gt_max(gt_wall_ns(rank), 1));
    rank->window_from_ns = (uint64_t)window.from_ns;
    gt_totals_release(&rank->data.totals);
    rank->data.totals = totals;
}

bool gt_apply_window(struct gt_run *run, struct gt_error *error)
{
    uint64_t end_ns = 0;
    GT_EACH (rank, &run->ranks)
        end_ns = gt_max(end_ns, gt_run_time(run, rank, gt_wall_ns(rank)));
    run->from_ns = run->request->from_ns;
    run->to_ns = gt_min(run->request->to_ns, end_ns);
    if (!run->is_window)
        return true;
    if (run->from_ns >= run->to_ns)
        return gt_fail(error,
                       "%s: the run ends after %s, so the window is empty; choose an "
                       "earlier --from",
                       run->path, gt_duration(end_ns));
    struct gt_kept_window part;
    GT_EACH (rank, &run->ranks)
        if (!rank->timeline_is_whole && !gt_covers_window(run, rank, &part))
            return lack_timeline(run, rank, error);
    gt_in_parallel(run->ranks.count, narrow_rank, run);
    return true;
}
