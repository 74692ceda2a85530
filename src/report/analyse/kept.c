#include "report/analyse/kept.h"

#include "report/analyse/clocks.h"

static void add_overlap(gt_kept_windows *kept, struct gt_kept_window window, uint64_t from_ns,
                        uint64_t to_ns)
{
    window.from_ns = gt_max(window.from_ns, from_ns);
    window.to_ns = gt_min(window.to_ns, to_ns);
    if (window.from_ns < window.to_ns &&
        (!kept->count || kept->items[kept->count - 1].to_ns <= window.from_ns))
        gt_vec_add(kept, window);
}

static struct gt_kept_window on_run_axis(const struct gt_run *run, const struct gt_rank *rank,
                                         struct gt_kept_window window)
{
    uint64_t to_ns = gt_min(window.to_ns, rank->timeline_until_ns);
    if (window.from_ns >= to_ns)
        return (struct gt_kept_window){ 0, 0 };
    return (struct gt_kept_window){ gt_run_time(run, rank, window.from_ns),
                                    gt_run_time(run, rank, to_ns) + (to_ns < window.to_ns) };
}

gt_kept_windows gt_kept_between(const struct gt_run *run, const struct gt_rank *rank,
                                uint64_t from_ns, uint64_t to_ns)
{
    gt_kept_windows kept = { 0 };
    if (!rank->data.windows.count)
        add_overlap(&kept, on_run_axis(run, rank, (struct gt_kept_window){ 0, GT_NEVER }), from_ns,
                    to_ns);
    GT_EACH (window, &rank->data.windows)
        add_overlap(&kept, on_run_axis(run, rank, *window), from_ns, to_ns);
    return kept;
}

/* GPUTRACE_WINDOW counts from each rank's own start, and they start a little apart. */
bool gt_covers_window(const struct gt_run *run, const struct gt_rank *rank,
                      struct gt_kept_window *part)
{
    uint64_t wanted_ns = gt_excess(gt_min(run->to_ns, gt_run_time(run, rank, gt_wall_ns(rank))),
                                   gt_max(run->from_ns, gt_run_time(run, rank, 0)));
    gt_kept_windows kept = gt_kept_between(run, rank, run->from_ns, run->to_ns);
    bool covers = rank->timeline_is_unbroken && kept.count == 1 &&
                  kept.items[0].to_ns - kept.items[0].from_ns >= wanted_ns - wanted_ns / 20;
    if (covers)
        *part = kept.items[0];
    gt_vec_release(&kept);
    return covers;
}

static const char *explain_windows(const struct gt_rank *rank, const char *where)
{
    if (where)
        return gt_stringf("kept its timeline %s only, as GPUTRACE_WINDOW asked", where);
    if (!rank->data.windows.count)
        return "kept no timeline, since it called neither MPI_Pcontrol(1) nor cudaProfilerStart; "
               "add one, or run again without GPUTRACE_WINDOW=api";
    return gt_stringf("kept no timeline, since it ended before GPUTRACE_WINDOW began at %s; run "
                      "again with an earlier window",
                      gt_duration(rank->data.windows.items[0].from_ns));
}

const char *gt_explain_timeline(const struct gt_run *run, const struct gt_rank *rank)
{
    gt_kept_windows kept = gt_kept_between(run, rank, 0, GT_NEVER);
    const char *where = NULL;
    if (kept.count)
        where = gt_stringf(
            "%sfrom %s to %s",
            kept.count > 1 ? gt_stringf("in %s ", gt_counted(kept.count, "window")) : "",
            gt_duration(kept.items[0].from_ns), gt_duration(kept.items[kept.count - 1].to_ns));
    gt_vec_release(&kept);
    uint64_t end = rank->data.process.timeline_end;
    if (end == GT_TIMELINE_NOT_KEPT)
        return "has totals only; run again with GPUTRACE_MODE=trace";
    if (end == GT_TIMELINE_CAPPED)
        return gt_stringf("reached the size cap, and has a timeline %s; run again with a larger "
                          "GPUTRACE_MAX_SIZE, or with GPUTRACE_WINDOW",
                          where ? where : "of nothing");
    if (end == GT_TIMELINE_DISK_FAILED)
        return "could not write all of its timeline; run again with GPUTRACE_DIR on a disk with "
               "room";
    if (!rank->timeline_is_unbroken)
        return "has lost part of its timeline; copy the run's whole folder again";
    return end == GT_TIMELINE_WINDOWED
               ? explain_windows(rank, where)
               : gt_stringf("has a timeline %s", where ? where : "of nothing");
}
