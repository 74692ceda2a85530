#include "report/analyse/replay.h"

#include "common/fold/fold.h"
#include "report/analyse/clocks.h"
#include "report/analyse/kept.h"
#include "report/analyse/parallel.h"
#include "report/analyse/stages.h"

#include <sys/stat.h>

/* A megabyte of timeline takes about 20 ms, and the summary must add little to any run. */
static const uint64_t brief_bytes_for_any_run = 6 * GT_MIB;
static const uint64_t brief_bytes_per_second = 128 * GT_KIB;
static const uint64_t brief_limit_bytes = 24 * GT_MIB;
static const size_t brief_limit_ranks = 256;

void gt_replay_open(struct gt_replay *replay, const struct gt_rank *rank)
{
    replay->rank = rank;
    replay->ahead_count = replay->ahead_given = 0;
    gt_timeline_open(&replay->reader, rank->timeline_path, rank->data.process.origin_real_ns);
}

static bool is_sound(const struct gt_snapshot *data, const struct gt_event *event)
{
    return event->path < data->names.paths.count && event->end < INT64_MAX;
}

size_t gt_replay_read(struct gt_replay *replay, struct gt_event *events, size_t most)
{
    const struct gt_snapshot *data = &replay->rank->data;
    size_t kept = 0;
    for (size_t count; !kept && (count = gt_timeline_read(&replay->reader, events, most)) > 0;) {
        /* A rank that is running or was killed has chunks that are newer than its totals. */
        if (replay->reader.sequence > data->process.timeline_chunks)
            break;
        while (kept < count && is_sound(data, &events[kept]))
            kept++;
        replay->reader.damaged |= kept < count;
        for (size_t next = kept; next < count; next++)
            if (is_sound(data, &events[next]))
                events[kept++] = events[next];
    }
    return kept;
}

void gt_replay_close(struct gt_replay *replay)
{
    gt_timeline_close(&replay->reader);
}

struct checks {
    struct gt_run *run;
    GT_VEC(const char *) problems; /* by rank */
};

static void check_timeline(void *context, size_t index)
{
    struct checks *checks = context;
    struct gt_rank *rank = &checks->run->ranks.items[index];
    const struct gt_process *process = &rank->data.process;
    if (process->timeline_end == GT_TIMELINE_NOT_KEPT)
        return;
    struct gt_timeline_reader reader;
    gt_timeline_open(&reader, rank->timeline_path, process->origin_real_ns);
    uint64_t found = 0;
    while (gt_timeline_next_chunk(&reader) && reader.sequence <= process->timeline_chunks)
        found++;
    gt_timeline_close(&reader);

    bool has_all = found == process->timeline_chunks;
    /* Totals are written first, so a rank that died just then lacks its last chunks. */
    bool is_cut = !process->complete && found == reader.sequence && found && !reader.damaged;
    rank->timeline_is_whole = has_all && process->timeline_end == GT_TIMELINE_WHOLE;
    rank->timeline_is_unbroken = has_all || is_cut;
    if (found)
        rank->timeline_until_ns = rank->timeline_is_whole ? GT_NEVER
                                  : process->timeline_stop_ns
                                      ? gt_min(process->timeline_stop_ns, gt_wall_ns(rank))
                                      : gt_wall_ns(rank);
    bool is_explained = found + process->dropped_chunks == process->timeline_chunks ||
                        process->timeline_end == GT_TIMELINE_DISK_FAILED;
    if (!has_all && !is_cut && !is_explained)
        checks->problems.items[index] = gt_stringf(
            "%s: %s of %s missing or damaged; the totals are exact",
            gt_base_name(rank->timeline_path), gt_grouped(process->timeline_chunks - found),
            gt_counted(process->timeline_chunks, "chunk"));
}

static bool is_short_enough_for_summary(const struct gt_run *run)
{
    uint64_t bytes = 0;
    if (run->ranks.count > brief_limit_ranks)
        return false;
    GT_EACH (rank, &run->ranks) {
        struct stat status;
        if (stat(rank->timeline_path, &status) == 0)
            bytes += (uint64_t)status.st_size;
    }
    uint64_t earned = gt_wall_ns(run->ranks.items) / GT_SECOND * brief_bytes_per_second;
    return bytes <= gt_min(brief_bytes_for_any_run + earned, brief_limit_bytes);
}

void gt_check_timelines(struct gt_run *run)
{
    const struct gt_request *request = run->request;
    run->is_window = request->from_ns > 0 || request->to_ns != UINT64_MAX;
    run->reads_timelines = !request->is_brief || run->is_window || is_short_enough_for_summary(run);
    if (!run->reads_timelines)
        return;
    struct checks checks = { .run = run };
    gt_vec_resize(&checks.problems, run->ranks.count);
    gt_in_parallel(run->ranks.count, check_timeline, &checks);
    GT_EACH (problem, &checks.problems)
        if (*problem)
            gt_add_note(run, (struct gt_note){ *problem, .is_damage = true });
    gt_vec_release(&checks.problems);
}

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
    /* CPU time is known only for the whole run, so its mean rate is kept. */
    rank->data.process.cpu_ns =
        gt_whole((double)rank->data.process.cpu_ns * (double)totals.overall.wall_ns /
                 (double)gt_max(gt_wall_ns(rank), 1));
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
