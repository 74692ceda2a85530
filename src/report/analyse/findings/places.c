/* Gives a finding its place in the program's source. */
#include "report/analyse/findings/rule.h"

void gt_place_finding(const struct gt_run *run, struct gt_finding *finding,
                      const struct gt_rank *rank, size_t path)
{
    finding->where = gt_where(run, rank, path);
    finding->function = rank->paths.items[path].place.function;
    finding->phase = gt_phase_around(run, rank, path);
}

static uint64_t place_key(const struct gt_run *run, const struct gt_blame *blame)
{
    return (uintptr_t)gt_where(run, &run->ranks.items[blame->rank], blame->path);
}

const struct gt_blame *gt_place_at_costliest(const struct gt_run *run, struct gt_finding *finding)
{
    struct gt_map sums = { 0 };
    GT_EACH (blame, &finding->blamed) {
        uint64_t key = place_key(run, blame);
        gt_map_set(&sums, key, gt_map_get(&sums, key) + blame->ns);
    }
    const struct gt_blame *costliest = NULL;
    uint64_t most_ns = 0;
    GT_EACH (blame, &finding->blamed) {
        uint64_t sum_ns = gt_map_get(&sums, place_key(run, blame));
        if (!costliest || sum_ns > most_ns || (sum_ns == most_ns && blame->ns > costliest->ns)) {
            costliest = blame;
            most_ns = sum_ns;
        }
    }
    gt_map_release(&sums);
    if (costliest)
        gt_place_finding(run, finding, &run->ranks.items[costliest->rank], costliest->path);
    return costliest;
}
