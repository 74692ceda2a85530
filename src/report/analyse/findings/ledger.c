/* Keeps account of which finding has claimed which seconds, so that none is counted twice. */
#include "report/analyse/blame/blame.h"
#include "report/analyse/findings/rule.h"
#include "report/analyse/stages.h"

uint64_t gt_unclaimed(const struct gt_rank *rank, size_t path)
{
    struct gt_times times = gt_path_times(rank, path);
    return gt_excess(gt_times_total(&times), times.wait_ns + rank->paths.items[path].claimed_ns);
}

uint64_t gt_unclaimed_wait(const struct gt_rank *rank, size_t path)
{
    return gt_excess(gt_finished_wait_ns(rank, path), rank->paths.items[path].claimed_wait_ns);
}

static uint64_t *account_of(struct gt_run *run, const struct gt_blame *blame)
{
    struct gt_path_result *path = &run->ranks.items[blame->rank].paths.items[blame->path];
    return blame->is_wait ? &path->claimed_wait_ns : &path->claimed_ns;
}

static uint64_t enter(struct gt_run *run, struct gt_finding *finding, struct gt_blame blame)
{
    if (!blame.ns || !gt_is_selected(run, &run->ranks.items[blame.rank], blame.path))
        return 0;
    *account_of(run, &blame) += blame.ns;
    gt_vec_add(&finding->blamed, blame);
    return blame.ns;
}

uint64_t gt_claim(struct gt_run *run, struct gt_finding *finding, const struct gt_rank *rank,
                  size_t path, uint64_t ns)
{
    return enter(run, finding,
                 (struct gt_blame){ gt_index_of(run, rank), (uint32_t)path,
                                    gt_min(ns, gt_unclaimed(rank, path)), false });
}

uint64_t gt_claim_wait(struct gt_run *run, struct gt_finding *finding, const struct gt_rank *rank,
                       size_t path, uint64_t ns)
{
    return enter(run, finding,
                 (struct gt_blame){ gt_index_of(run, rank), (uint32_t)path,
                                    gt_min(ns, gt_unclaimed_wait(rank, path)), true });
}

uint64_t gt_claimed(const struct gt_run *run, const struct gt_finding *finding)
{
    uint64_t sum_ns = 0;
    GT_EACH (blame, &finding->blamed)
        sum_ns += blame->ns;
    return sum_ns / run->ranks.count;
}

uint64_t gt_time_at_stake(const struct gt_run *run)
{
    return (gt_times_total(&run->times) - run->times.state_ns[GT_STARTUP]) / run->ranks.count;
}

bool gt_matters(const struct gt_run *run, uint64_t cost_ns)
{
    return cost_ns && cost_ns >= gt_time_at_stake(run) / 50;
}

bool gt_stands_out(const struct gt_run *run, uint64_t cost_ns)
{
    return gt_matters(run, cost_ns) && cost_ns >= 5 * GT_MILLISECOND;
}

const char *gt_tracing_share(const struct gt_run *run, const struct gt_finding *finding,
                             uint64_t tracing_ns)
{
    uint64_t cost_ns = gt_claimed(run, finding);
    if (tracing_ns <= cost_ns / 20)
        return "";
    return gt_stringf(" Tracing adds about %s of this.", gt_duration(gt_min(tracing_ns, cost_ns)));
}

void gt_accuse(struct gt_finding *finding, const struct gt_rank *rank)
{
    gt_vec_add(&finding->ranks, rank->data.process.rank);
}

const char *gt_accused(const struct gt_run *run, struct gt_finding *finding)
{
    if (!finding->ranks.count)
        GT_EACH (blame, &finding->blamed)
            gt_accuse(finding, &run->ranks.items[blame->rank]);
    gt_sort_ranks(&finding->ranks);
    return gt_rank_list(finding->ranks.items, finding->ranks.count);
}

void gt_drop_finding(struct gt_run *run, struct gt_finding *finding)
{
    GT_EACH (blame, &finding->blamed)
        *account_of(run, blame) -= blame->ns;
    gt_vec_release(&finding->blamed);
    gt_vec_release(&finding->ranks);
    *finding = (struct gt_finding){ 0 };
}

void gt_add_finding(struct gt_run *run, struct gt_finding *finding)
{
    if (!finding->is_note && !finding->cost_ns) {
        finding->cost_ns = gt_claimed(run, finding);
        if (!gt_matters(run, finding->cost_ns)) {
            gt_drop_finding(run, finding);
            return;
        }
    }
    gt_accused(run, finding);
    if (!finding->where && !gt_place_at_costliest(run, finding))
        finding->where = "";
    gt_vec_add(&run->findings, *finding);
    *finding = (struct gt_finding){ 0 };
}

const struct gt_finding *gt_finding_named(const struct gt_run *run, const char *id)
{
    GT_EACH (finding, &run->findings)
        if (finding->id && gt_same(finding->id, id))
            return finding;
    return NULL;
}
