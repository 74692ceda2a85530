/* Splits waiting for other ranks from moving data. */
#include "common/base/hash.h"
#include "common/format/event.h"
#include "report/analyse/clocks.h"
#include "report/analyse/hidden.h"
#include "report/analyse/match/match.h"
#include "report/analyse/stages.h"

/*
 * Calls with one key do the same work, so the quickest of them, on any rank, shows what that work
 * takes without waiting. Ranks reach one collective from different places, and a message's two
 * ends are different procedures, so neither path nor, for messages, procedure is part of it.
 */
static uint64_t kind_of_work(const struct gt_rank *rank, const struct gt_wait_totals *row)
{
    const struct gt_path *path = gt_path_of(rank, row->path);
    if (path->detail == GT_ROLE_POINT_TO_POINT || path->detail == GT_ROLE_COMPLETION)
        return row->size_class;
    return gt_hash_text(gt_text_of(rank, path->name), gt_hash_pair(row->group, row->size_class));
}

static void estimate_rank(struct gt_rank *rank, const struct gt_map *least)
{
    const struct gt_totals *totals = &rank->data.totals;
    GT_EACH (row, &totals->waits) {
        uint64_t least_ns = row->size_class == GT_SIZE_CLASS_POLL
                                ? 0
                                : gt_map_get(least, kind_of_work(rank, row)) - 1;
        rank->paths.items[row->path].wait_ns += gt_excess(row->sum_ns, row->calls * least_ns);
    }
    /* Waiting comes first in a call, and so does the GPU work that was launched before it. */
    for (size_t id = 0; id < totals->paths.count; id++)
        rank->paths.items[id].wait_ns =
            gt_excess(rank->paths.items[id].wait_ns, totals->paths.items[id].hidden_ns);
}

static void estimate_from_totals(struct gt_run *run)
{
    struct gt_map least = { 0 }; /* each is stored plus one */
    GT_EACH (rank, &run->ranks) {
        GT_EACH (row, &rank->data.totals.waits) {
            uint64_t key = kind_of_work(rank, row);
            gt_map_set(&least, key, gt_min(gt_map_get(&least, key) - 1, row->least_ns) + 1);
        }
    }
    GT_EACH (rank, &run->ranks)
        estimate_rank(rank, &least);
    gt_map_release(&least);
}

struct matched_waits {
    struct gt_run *run;
    GT_VEC(struct gt_hidden *) hidden; /* by rank */
    struct gt_map delays; /* rank, partner and path to an index into the rank's, plus one */
};

static void add_delay(struct matched_waits *waits, size_t waiter, struct gt_delay delay)
{
    struct gt_rank *rank = &waits->run->ranks.items[waiter];
    uint64_t key = gt_hash_pair((uint64_t)waiter << 32 | delay.culprit, delay.path);
    uint64_t known = gt_map_get(&waits->delays, key);
    if (known) {
        rank->delays.items[known - 1].ns += delay.ns;
    } else {
        gt_vec_add(&rank->delays, delay);
        gt_map_set(&waits->delays, key, rank->delays.count);
    }
}

/* Only the part that lies in the window, and in the communication state, counts. */
static void add_matched_wait(void *context, struct gt_moment start, uint64_t until_ns,
                             uint32_t path, size_t partner)
{
    struct matched_waits *waits = context;
    struct gt_rank *rank = &waits->run->ranks.items[start.rank];
    uint64_t from_ns = gt_max(start.ns, rank->window_from_ns);
    uint64_t to_ns = gt_min(until_ns, rank->window_from_ns + gt_wall_ns(rank));
    if (from_ns >= to_ns || !rank->is_selected)
        return;
    uint64_t ns =
        to_ns - from_ns - gt_hidden_between(waits->hidden.items[start.rank], from_ns, to_ns);
    rank->paths.items[path].wait_ns += ns;
    if (partner != start.rank)
        add_delay(waits, start.rank,
                  (struct gt_delay){
                      path, (uint32_t)waits->run->ranks.items[partner].data.process.rank, ns });
}

static void match_timelines(struct gt_run *run)
{
    struct matched_waits waits = { .run = run };
    GT_EACH (rank, &run->ranks)
        gt_vec_add(&waits.hidden, gt_hidden_open(rank));
    gt_match(run, (struct gt_match_listener){ .on_wait = add_matched_wait, .context = &waits });
    GT_EACH (hidden, &waits.hidden)
        gt_hidden_close(*hidden);
    gt_vec_release(&waits.hidden);
    gt_map_release(&waits.delays);
}

static bool has_role(const struct gt_path *path, enum gt_role first, enum gt_role last)
{
    return path->kind == GT_PATH_MPI_CALL && path->detail >= first && path->detail <= last;
}

/* A call that never returned was waiting for a partner all along. */
static void add_unfinished_call(struct gt_rank *rank)
{
    GT_EACH (thread, &rank->data.threads)
        if (thread->index == rank->data.totals.overall.lead_thread &&
            has_role(gt_path_of(rank, thread->open_call), GT_ROLE_POINT_TO_POINT,
                     GT_ROLE_SOME_TO_SOME))
            rank->paths.items[thread->open_call].wait_ns +=
                gt_excess(gt_wall_ns(rank), gt_excess(thread->open_since_ns, rank->window_from_ns));
}

struct gt_arrival gt_last_to_finalize(const struct gt_run *run)
{
    struct gt_arrival last = { 0 };
    for (size_t index = 0; index < run->ranks.count; index++) {
        const struct gt_rank *rank = &run->ranks.items[index];
        uint64_t entry = gt_finalize_entry(rank);
        uint64_t ns =
            gt_run_time(run, rank, rank->window_from_ns + (entry ? entry : gt_wall_ns(rank)));
        if (ns >= last.ns && (entry || !rank->data.process.complete))
            last = (struct gt_arrival){ index, ns };
    }
    return last;
}

/* MPI_Finalize is a barrier in all but name, and many programs have no other at their end. */
static void move_waiting_out_of_finalize(struct gt_run *run)
{
    uint64_t last_entry = gt_last_to_finalize(run).ns;
    GT_EACH (rank, &run->ranks) {
        uint64_t own_entry = gt_run_time(run, rank, rank->window_from_ns + gt_finalize_entry(rank));
        for (size_t id = 0; id < rank->paths.count; id++)
            if (has_role(gt_path_of(rank, id), GT_ROLE_FINALIZE, GT_ROLE_FINALIZE))
                rank->paths.items[id].moved_ns = gt_min(
                    gt_excess(last_entry, own_entry), rank->data.totals.paths.items[id].charged_ns);
    }
}

void gt_find_waits(struct gt_run *run)
{
    run->waits_are_matched = !run->request->skips_causes && gt_can_match(run) &&
                             run->ranks_traced == run->ranks_expected;
    /* A lone rank has nobody to wait for, however its calls vary. */
    if (run->ranks_expected == 1)
        return;
    if (run->waits_are_matched)
        match_timelines(run);
    else
        estimate_from_totals(run);
    GT_EACH (rank, &run->ranks)
        add_unfinished_call(rank);
    move_waiting_out_of_finalize(run);
}
