/* Which ranks each unfinished rank's open call is waiting for. */
#pragma once

#include "report/analyse/run.h"

/* Shared by all ranks in one collective. */
struct gt_partners {
    gt_rank_numbers ranks;
    bool needs_all;    /* else any one of them may let the call return */
    bool is_partial;   /* there may be others, which are not traced */
    bool is_under_way; /* some of the call's messages have met their partners */
};

struct gt_wait_graph {
    const struct gt_run *run;
    GT_VEC(struct gt_partners) sets;
    GT_VEC(size_t) set_of_rank; /* plus one; 0 for a rank that waits for nobody */
    struct gt_map shared_sets;
    struct gt_map members; /* a communicator and a rank in it to an index, plus one */
};

void gt_wait_graph_open(struct gt_wait_graph *graph, const struct gt_run *run);
void gt_wait_graph_close(struct gt_wait_graph *graph);

static inline const struct gt_partners *gt_partners_of(const struct gt_wait_graph *graph,
                                                       size_t rank)
{
    size_t set = graph->set_of_rank.items[rank];
    return set ? &graph->sets.items[set - 1] : NULL;
}

/* The lead thread's row, if the rank has not exited and that thread is in a call. */
const struct gt_thread_row *gt_open_call(const struct gt_rank *rank);
void gt_find_deadlock(const struct gt_wait_graph *graph, struct gt_deadlock *deadlock);
