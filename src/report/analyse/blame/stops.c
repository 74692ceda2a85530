/* Groups the ranks that have not exited by where they were last seen. */
#include "common/base/hash.h"
#include "report/analyse/blame/blame.h"
#include "report/analyse/blame/wait_graph.h"
#include "report/analyse/places.h"
#include "report/analyse/stages.h"

/* Outside a call, only the marked phase is known. The last slice may not have one yet. */
static size_t last_path(const struct gt_rank *rank)
{
    const struct gt_totals *totals = &rank->data.totals;
    if (gt_open_call(rank))
        return gt_open_call(rank)->open_call;
    return totals->slices.count ? totals->slices.items[totals->slices.count - 1].mark : 0;
}

static struct gt_stop *stop_of(struct gt_run *run, struct gt_map *known, const struct gt_rank *rank)
{
    size_t path = last_path(rank);
    struct gt_stop stop = { .call = gt_open_call(rank) ? gt_string(gt_last_call(rank)) : NULL,
                            .where = gt_where(run, rank, path),
                            .phase = gt_phase_around(run, rank, path),
                            .least_ns = UINT64_MAX };
    uint64_t key =
        gt_hash_pair(gt_hash_pair((uintptr_t)stop.call, (uintptr_t)stop.where), stop.phase);
    if (!gt_map_get(known, key)) {
        gt_vec_add(&run->stops, stop);
        gt_map_set(known, key, run->stops.count);
    }
    return &run->stops.items[gt_map_get(known, key) - 1];
}

/* The few ranks that are somewhere else are mostly the news. */
static int fewest_first(const void *left, const void *right)
{
    const gt_rank_numbers *a = &((const struct gt_stop *)left)->ranks;
    const gt_rank_numbers *b = &((const struct gt_stop *)right)->ranks;
    return a->count != b->count ? GT_COMPARE(a->count, b->count)
                                : GT_COMPARE(a->items[0], b->items[0]);
}

static void group_ranks(struct gt_run *run, const struct gt_wait_graph *graph)
{
    struct gt_map known = { 0 };
    struct gt_map counted_sets = { 0 };
    GT_EACH (rank, &run->ranks) {
        if (rank->data.process.complete)
            continue;
        struct gt_stop *stop = stop_of(run, &known, rank);
        const struct gt_partners *partners = gt_partners_of(graph, gt_index_of(run, rank));
        uint64_t key = gt_hash_pair((uintptr_t)partners, (uint64_t)(stop - run->stops.items));
        gt_vec_add(&stop->ranks, rank->data.process.rank);
        stop->least_ns =
            gt_min(stop->least_ns,
                   stop->call ? gt_excess(gt_wall_ns(rank), gt_open_call(rank)->open_since_ns) : 0);
        if (partners && !gt_map_get(&counted_sets, key))
            gt_vec_append(&stop->awaited, partners->ranks.items, partners->ranks.count);
        gt_map_set(&counted_sets, key, 1);
    }
    GT_EACH (stop, &run->stops)
        gt_sort_ranks(&stop->awaited);
    gt_vec_sort(&run->stops, fewest_first);
    gt_map_release(&known);
    gt_map_release(&counted_sets);
}

void gt_find_stops(struct gt_run *run)
{
    struct gt_wait_graph graph;
    if (run->is_window)
        return;
    gt_wait_graph_open(&graph, run);
    group_ranks(run, &graph);
    gt_find_deadlock(&graph, &run->deadlock);
    gt_wait_graph_close(&graph);
}
