#include "report/analyse/columns.h"

#include "report/analyse/clocks.h"
#include "report/analyse/replay.h"

#include <math.h>

/* Shares each slice among the columns that it overlaps. from_ns is in the slices' own time. */
static void spread(const struct gt_rank *rank, const struct gt_totals *totals, double from_ns,
                   double column_ns, gt_columns *columns)
{
    double slice_ns = (double)totals->overall.slice_ns;
    for (size_t i = 0; i < totals->slices.count; i++) {
        const struct gt_slice *slice = &totals->slices.items[i];
        double start = ((double)i * slice_ns - from_ns) / column_ns;
        double end = (fmin((double)(i + 1) * slice_ns, (double)totals->overall.wall_ns) - from_ns) /
                     column_ns;
        for (size_t at = (size_t)fmin(fmax(start, 0), (double)columns->count);
             at < columns->count && (double)at < end && start < end; at++) {
            double share = (fmin(end, (double)at + 1) - fmax(start, (double)at)) / (end - start);
            for (int state = 0; state < GT_STATE_COUNT; state++)
                columns->items[at].state_ns[state] +=
                    llround(share * (double)slice->state_ns[state]);
            if (start <= (double)at + 0.5 && end > (double)at + 0.5)
                columns->items[at].phase = rank->paths.items[slice->mark].phase;
        }
    }
}

/* The rank could not know that it was waiting in MPI_Finalize, so its slices say start-up. */
static void show_finalize_wait(const struct gt_rank *rank, double from_ns, double column_ns,
                               gt_columns *columns)
{
    uint64_t left_ns = 0;
    GT_EACH (path, &rank->paths)
        left_ns += path->moved_ns;
    double entry = ((double)gt_finalize_entry(rank) - from_ns) / column_ns;
    for (size_t at = (size_t)fmin(fmax(entry, 0), (double)columns->count); at < columns->count;
         at++) {
        uint64_t *state_ns = columns->items[at].state_ns;
        uint64_t moved_ns = gt_min(left_ns, state_ns[GT_STARTUP]);
        state_ns[GT_STARTUP] -= moved_ns;
        state_ns[GT_COMMUNICATION] += moved_ns;
        left_ns -= moved_ns;
    }
}

gt_columns gt_rank_columns(const struct gt_run *run, const struct gt_rank *rank, size_t count,
                           bool is_exact)
{
    gt_columns columns = { 0 };
    gt_vec_resize(&columns, count);
    struct gt_window window = { .from_ns = gt_rank_time(run, rank, run->from_ns),
                                .to_ns = gt_rank_time(run, rank, run->to_ns) };
    window.slice_ns = (uint64_t)(window.to_ns - window.from_ns) / count + 1;
    double column_ns = (double)window.slice_ns;
    double from_ns = (double)window.from_ns - (double)rank->window_from_ns;
    if (is_exact && rank->timeline_is_whole) {
        struct gt_totals totals = gt_fold_window(rank, window);
        spread(rank, &totals, 0, column_ns, &columns);
        gt_totals_release(&totals);
    } else {
        spread(rank, &rank->data.totals, from_ns, column_ns, &columns);
    }
    show_finalize_wait(rank, from_ns, column_ns, &columns);
    return columns;
}
