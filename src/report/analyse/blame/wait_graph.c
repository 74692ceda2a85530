#include "report/analyse/blame/wait_graph.h"

#include "common/base/hash.h"
#include "common/format/event.h"
#include "report/analyse/blame/blame.h"

static const uint64_t anyone = UINT64_MAX;
/* Each rank in a wildcard receive has a list of all the others. */
static const size_t most_ranks_for_wildcards = 2048;

const struct gt_thread_row *gt_open_call(const struct gt_rank *rank)
{
    const struct gt_thread_row *lead = gt_lead_thread(rank);
    return lead && lead->open_call && !rank->data.process.complete ? lead : NULL;
}

static bool is_of_lead(const struct gt_rank *rank, const struct gt_awaited_row *row)
{
    return gt_open_call(rank) && row->thread == gt_open_call(rank)->index;
}

static uint64_t peer_of(const struct gt_wait_graph *graph, const struct gt_awaited_row *row)
{
    if (!row->peer || row->is_world_rank)
        return row->peer - 1;
    uint64_t member = gt_map_get(&graph->members, gt_hash_pair(row->group, row->peer - 1));
    return member ? graph->run->ranks.items[member - 1].data.process.rank : anyone;
}

static bool belongs_to(const struct gt_rank *rank, uint64_t group)
{
    GT_EACH (communicator, &rank->data.communicators)
        if (communicator->group == group)
            return true;
    return false;
}

/* Whether the peer has the other end of a message open: then they are only moving it. */
static bool is_met(const struct gt_wait_graph *graph, const struct gt_rank *rank,
                   const struct gt_awaited_row *row, const struct gt_rank *peer)
{
    GT_EACH (other, &peer->data.awaited) {
        uint64_t its_peer = peer_of(graph, other);
        if ((row->flags | other->flags) == (GT_SENDS | GT_RECEIVES) && row->group == other->group &&
            (its_peer == anyone || its_peer == rank->data.process.rank) &&
            (!row->tag || !other->tag || row->tag == other->tag))
            return true;
    }
    return false;
}

static void add_message_partners(const struct gt_wait_graph *graph, const struct gt_rank *rank,
                                 const struct gt_awaited_row *row, struct gt_partners *partners)
{
    const struct gt_run *run = graph->run;
    uint64_t number = peer_of(graph, row);
    const struct gt_rank *peer = gt_rank_numbered(run, number);
    if (number != anyone) {
        if (peer && is_met(graph, rank, row, peer))
            partners->is_under_way = true;
        else
            gt_vec_add(&partners->ranks, number);
        return;
    }
    if (run->ranks.count > most_ranks_for_wildcards) {
        partners->is_partial = true;
        return;
    }
    partners->is_partial |= run->ranks.count < run->ranks_expected || !belongs_to(rank, row->group);
    GT_EACH (other, &run->ranks) {
        if (other == rank || !belongs_to(other, row->group))
            continue;
        partners->is_partial |= is_met(graph, rank, row, other);
        gt_vec_add(&partners->ranks, other->data.process.rank);
    }
}

static uint64_t collectives_done(const struct gt_rank *rank, uint64_t group)
{
    uint64_t done = 0;
    GT_EACH (row, &rank->data.totals.waits)
        if (row->group == group && gt_is_collective(gt_path_of(rank, row->path)))
            done += row->calls;
    return done;
}

/* Equal for the ranks that are in one and the same call of a collective. 0 for none. */
static uint64_t meeting_of(const struct gt_rank *rank, const struct gt_awaited_row **part)
{
    GT_EACH (row, &rank->data.awaited) {
        if (is_of_lead(rank, row) && row->flags == GT_COLLECTIVE) {
            *part = row;
            /* A rank that completes a request cannot say of which collective. */
            const char *name = gt_last_call(rank);
            bool is_blocking = gt_is_collective(gt_path_of(rank, gt_open_call(rank)->open_call));
            return gt_hash_text(is_blocking ? name : "", gt_hash_pair(row->group, row->peer)) | 1;
        }
    }
    return 0;
}

static struct gt_partners absent_from(const struct gt_wait_graph *graph, const struct gt_rank *rank,
                                      uint64_t meeting, const struct gt_awaited_row *part)
{
    const struct gt_path *call = gt_path_of(rank, gt_open_call(rank)->open_call);
    /* Those who started a collective that does not block have gone on, and cannot be told apart. */
    struct gt_partners absent = { .needs_all = call->detail == GT_ROLE_ALL_TO_ALL,
                                  .is_partial = !gt_is_collective(call) };
    uint64_t done = collectives_done(rank, part->group);
    uint64_t members = 0;
    GT_EACH (other, &graph->run->ranks) {
        const struct gt_awaited_row *its_part;
        /* MPI_Finalize has taken a rank's communicators, but each had the whole world. */
        bool is_member =
            belongs_to(other, part->group) || part->tag - 1 == graph->run->ranks_expected;
        members += is_member;
        if (is_member && meeting_of(other, &its_part) != meeting &&
            collectives_done(other, part->group) <= done)
            gt_vec_add(&absent.ranks, other->data.process.rank);
    }
    absent.is_partial |= members < part->tag - 1 && !absent.needs_all;
    return absent;
}

static struct gt_partners absent_from_finalize(const struct gt_run *run)
{
    struct gt_partners absent = { .needs_all = true };
    GT_EACH (rank, &run->ranks)
        if (!gt_finalize_entry(rank) && !rank->data.process.complete)
            gt_vec_add(&absent.ranks, rank->data.process.rank);
    return absent;
}

static size_t add_set(struct gt_wait_graph *graph, struct gt_partners partners)
{
    gt_sort_ranks(&partners.ranks);
    gt_vec_add(&graph->sets, partners);
    return graph->sets.count;
}

static size_t find_partners(struct gt_wait_graph *graph, const struct gt_rank *rank)
{
    const uint64_t finalize_key = 2;
    const struct gt_awaited_row *part = NULL;
    if (!gt_open_call(rank))
        return 0;
    uint64_t key = gt_finalize_entry(rank) ? finalize_key : meeting_of(rank, &part);
    if (key && !gt_map_get(&graph->shared_sets, key))
        gt_map_set(&graph->shared_sets, key,
                   add_set(graph, part ? absent_from(graph, rank, key, part)
                                       : absent_from_finalize(graph->run)));
    if (key)
        return gt_map_get(&graph->shared_sets, key);
    /* Some of several requests may be complete already, so no one of them is sure to be needed. */
    struct gt_partners partners = { 0 };
    GT_EACH (row, &rank->data.awaited)
        if (is_of_lead(rank, row) && row->flags)
            add_message_partners(graph, rank, row, &partners);
    return add_set(graph, partners);
}

void gt_wait_graph_open(struct gt_wait_graph *graph, const struct gt_run *run)
{
    *graph = (struct gt_wait_graph){ .run = run };
    GT_EACH (rank, &run->ranks)
        GT_EACH (communicator, &rank->data.communicators)
            gt_map_set(&graph->members, gt_hash_pair(communicator->group, communicator->rank),
                       gt_index_of(run, rank) + 1);
    GT_EACH (rank, &run->ranks)
        gt_vec_add(&graph->set_of_rank, find_partners(graph, rank));
}

void gt_wait_graph_close(struct gt_wait_graph *graph)
{
    GT_EACH (set, &graph->sets)
        gt_vec_release(&set->ranks);
    gt_vec_release(&graph->sets);
    gt_vec_release(&graph->set_of_rank);
    gt_map_release(&graph->shared_sets);
    gt_map_release(&graph->members);
}
