#include "report/analyse/stages.h"

#include <inttypes.h>

void gt_add_note(struct gt_run *run, struct gt_note note)
{
    /* Each of many thousand ranks may have a note of its own. */
    const size_t most_compared = 256;
    for (size_t i = gt_excess(run->notes.count, most_compared); i < run->notes.count; i++)
        if (gt_same(run->notes.items[i].text, note.text))
            return;
    gt_vec_add(&run->notes, note);
}

static bool is_requested(const struct gt_request *request, uint64_t rank)
{
    GT_EACH (span, &request->ranks)
        if (rank >= span->first && rank <= span->last)
            return true;
    return request->ranks.count == 0;
}

static bool select_ranks(struct gt_run *run, struct gt_error *error)
{
    GT_VEC(uint64_t) traced = { 0 };
    bool any = false;
    GT_EACH (rank, &run->ranks) {
        any |= rank->is_selected = is_requested(run->request, rank->data.process.rank);
        gt_vec_add(&traced, rank->data.process.rank);
    }
    if (!any)
        gt_fail(error, "%s: --ranks names no rank of this run, which has %s", run->path,
                gt_rank_list(traced.items, traced.count));
    gt_vec_release(&traced);
    return any;
}

/* The others were needed until now, as partners in messages. */
static void drop_unselected_ranks(struct gt_run *run)
{
    size_t kept = 0;
    GT_EACH (rank, &run->ranks) {
        if (rank->is_selected) {
            run->ranks.items[kept++] = *rank;
        } else {
            gt_snapshot_release(&rank->data);
            gt_vec_release(&rank->paths);
            gt_vec_release(&rank->delays);
        }
    }
    run->ranks.count = kept;
}

bool gt_run_open(struct gt_run *run, const struct gt_request *request, struct gt_error *error)
{
    *run = (struct gt_run){ .request = request };
    if (!gt_load_ranks(run, error) || !select_ranks(run, error))
        return false;
    gt_check_timelines(run);
    gt_align_clocks(run);
    if (!gt_apply_window(run, error))
        return false;
    gt_find_waits(run);
    drop_unselected_ranks(run);
    GT_EACH (rank, &run->ranks)
        gt_share_samples(rank);
    if (!gt_build_phases(run, error))
        return false;
    gt_sum_tables(run);
    if (request->skips_causes) {
        gt_note_losses(run);
        return true;
    }
    gt_rate_efficiency(run);
    gt_estimate_tracing_cost(run);
    gt_find_steps(run);
    gt_trace_waits(run);
    gt_find_stops(run);
    gt_apply_rules(run);
    gt_note_caveats(run);
    return true;
}
