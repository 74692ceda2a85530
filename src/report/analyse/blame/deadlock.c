/* A deadlock is a cycle among the ranks that nobody outside can release. */
#include "common/format/event.h"
#include "report/analyse/blame/blame.h"
#include "report/analyse/blame/wait_graph.h"
#include "report/analyse/clocks.h"
#include "report/analyse/places.h"

#include <inttypes.h>

/* Another thread that makes calls may yet send what is awaited. */
static bool lead_makes_all_calls(const struct gt_rank *rank)
{
    GT_EACH (row, &rank->data.awaited)
        if (row->thread != rank->data.totals.overall.lead_thread)
            return false;
    return rank->data.totals.overall.lead_calls >= gt_call_count(rank);
}

/* Ranks save their totals at different moments, so only a wait that spans all of them counts. */
static bool is_long_blocked(const struct gt_wait_graph *graph, const struct gt_rank *rank,
                            uint64_t common_ns)
{
    const struct gt_partners *partners = gt_partners_of(graph, gt_index_of(graph->run, rank));
    if (!partners || !partners->ranks.count || partners->is_partial || !lead_makes_all_calls(rank))
        return false;
    uint64_t least_ns = partners->is_under_way ? GT_SECOND : 200 * GT_MILLISECOND;
    return gt_run_time(graph->run, rank, gt_open_call(rank)->open_since_ns) + least_ns <= common_ns;
}

/* A partner that is stuck and keeps the call from returning, or NULL. */
static const struct gt_rank *holder(const struct gt_run *run, const struct gt_partners *partners,
                                    const bool *is_stuck)
{
    const struct gt_rank *first = NULL;
    GT_EACH (number, &partners->ranks) {
        const struct gt_rank *partner = gt_rank_numbered(run, *number);
        bool holds = partner && is_stuck[gt_index_of(run, partner)];
        if (holds == partners->needs_all)
            return holds ? partner : NULL;
        first = first || !holds ? first : partner;
    }
    return first;
}

/* The passes alternate, so that a chain of ranks is freed at once whichever way it runs. */
static void release_the_free(const struct gt_wait_graph *graph, bool *is_stuck)
{
    size_t count = graph->run->ranks.count;
    for (bool has_changed = true, ascends = true; has_changed; ascends = !ascends) {
        has_changed = false;
        for (size_t step = 0; step < count; step++) {
            size_t rank = ascends ? step : count - 1 - step;
            if (is_stuck[rank] && !holder(graph->run, gt_partners_of(graph, rank), is_stuck)) {
                is_stuck[rank] = false;
                has_changed = true;
            }
        }
    }
}

static const struct gt_rank *next_in_cycle(const struct gt_wait_graph *graph,
                                           const struct gt_rank *rank, const bool *is_stuck)
{
    return holder(graph->run, gt_partners_of(graph, gt_index_of(graph->run, rank)), is_stuck);
}

static const char *describe_call(const struct gt_run *run, const struct gt_rank *rank)
{
    const char *tag = "";
    const struct gt_awaited_row *row = rank->data.awaited.items;
    if (rank->data.awaited.count == 1 && row->flags != GT_COLLECTIVE && row->tag)
        tag = gt_stringf(" with tag %" PRIu64, row->tag - 1);
    return gt_stringf("waits in %s%s%s", gt_last_call(rank), tag,
                      gt_at(run, rank, gt_open_call(rank)->open_call));
}

static const char *advise(const struct gt_run *run, const gt_rank_numbers *cycle)
{
    uint64_t flags = 0;
    GT_EACH (number, cycle) {
        const struct gt_rank *rank = gt_rank_numbered(run, *number);
        if (gt_finalize_entry(rank))
            return "A rank has left out a call that its partner makes.";
        GT_EACH (row, &rank->data.awaited)
            flags |= row->flags;
    }
    if (flags & GT_COLLECTIVE)
        return "All ranks of a communicator must make the same collective calls, in one order.";
    if (flags == (GT_SENDS | GT_RECEIVES))
        return "Check that each send and its receive agree in rank, tag and communicator.";
    return "Use MPI_Sendrecv, or post MPI_Irecv, then send, and only then wait.";
}

static void describe(const struct gt_run *run, struct gt_deadlock *deadlock)
{
    const size_t most_told = 3;
    const gt_rank_numbers *cycle = &deadlock->cycle;
    size_t told = cycle->count <= most_told ? cycle->count : most_told - 1;
    const char *text = gt_stringf("This is a deadlock: rank %" PRIu64, cycle->items[0]);
    for (size_t i = 0; i < told; i++)
        text = gt_stringf("%s%s %s for rank %" PRIu64, text, i ? ", which" : "",
                          describe_call(run, gt_rank_numbered(run, cycle->items[i])),
                          cycle->items[(i + 1) % cycle->count]);
    deadlock->text = told == cycle->count ? gt_stringf("%s.", text)
                                          : gt_stringf("%s, and so on round a cycle of %s.", text,
                                                       gt_counted(cycle->count, "rank"));
    deadlock->advice = advise(run, cycle);
}

static void trace_cycle(const struct gt_wait_graph *graph, const struct gt_rank *rank,
                        const bool *is_stuck, gt_rank_numbers *cycle)
{
    /* So many steps from any stuck rank end inside a cycle, which is told from its lowest rank. */
    for (size_t step = 0; step < graph->run->ranks.count; step++)
        rank = next_in_cycle(graph, rank, is_stuck);
    const struct gt_rank *lowest = rank;
    for (const struct gt_rank *at = next_in_cycle(graph, rank, is_stuck); at != rank;
         at = next_in_cycle(graph, at, is_stuck))
        lowest = at < lowest ? at : lowest;
    rank = lowest;
    do {
        gt_vec_add(cycle, rank->data.process.rank);
        rank = next_in_cycle(graph, rank, is_stuck);
    } while (rank != lowest);
}

void gt_find_deadlock(const struct gt_wait_graph *graph, struct gt_deadlock *deadlock)
{
    const struct gt_run *run = graph->run;
    uint64_t common_ns = UINT64_MAX;
    GT_EACH (rank, &run->ranks)
        if (gt_open_call(rank))
            common_ns = gt_min(common_ns, gt_run_time(run, rank, gt_wall_ns(rank)));
    bool *is_stuck = gt_allocate(run->ranks.count);
    GT_EACH (rank, &run->ranks)
        is_stuck[gt_index_of(run, rank)] = is_long_blocked(graph, rank, common_ns);
    release_the_free(graph, is_stuck);
    GT_EACH (rank, &run->ranks)
        if (is_stuck[gt_index_of(run, rank)] && !deadlock->cycle.count)
            trace_cycle(graph, rank, is_stuck, &deadlock->cycle);
    if (deadlock->cycle.count)
        describe(run, deadlock);
    free(is_stuck);
}
