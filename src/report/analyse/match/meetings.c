#include "report/analyse/match/meetings.h"

#include "common/base/hash.h"
#include "report/analyse/clocks.h"

/* Copies, because each party is gone once it has been matched. */
struct meeting {
    enum gt_role role;
    struct gt_moment last;
    struct gt_party root;             /* the lowest rank, where the collective has no root */
    struct gt_waiting_call root_call; /* the one that completed it, if root.call says so */
    uint32_t root_number;
    bool orders_ranks;
    bool is_barrier;
};

static const struct gt_rank *rank_of(const struct gt_parties *all, struct gt_moment moment)
{
    return &all->run->ranks.items[moment.rank];
}

static struct meeting survey(const struct gt_parties *all, uint32_t first, int32_t root)
{
    const struct gt_party *party = gt_party_at(all, first);
    const struct gt_rank *rank = rank_of(all, party->posted);
    const struct gt_path *path = gt_path_of(rank, party->path);
    struct meeting meeting = { .role = (enum gt_role)path->detail,
                               .root = *party,
                               .root_number = first };
    /* The others may have nothing to pass between two ranks, and so need not hold either. */
    meeting.orders_ranks = all->listener.on_order &&
                           gt_matches(gt_text_of(rank, path->name),
                                      "MPI_Barrier MPI_Allreduce* MPI_Allgather MPI_Alltoall "
                                      "MPI_Bcast* MPI_Reduce MPI_Gather MPI_Scatter");
    meeting.is_barrier =
        meeting.orders_ranks && gt_same(gt_text_of(rank, path->name), "MPI_Barrier");
    uint64_t last_ns = 0;
    for (uint32_t number = first; number; number = party->next) {
        party = gt_party_at(all, number);
        rank = rank_of(all, party->posted);
        uint64_t entry_ns = gt_run_time(all->run, rank, party->posted.ns);
        if (entry_ns >= last_ns) {
            last_ns = entry_ns;
            meeting.last = party->posted;
        }
        if (root >= 0 ? rank->data.process.rank == (uint64_t)root
                      : party->posted.rank < meeting.root.posted.rank) {
            meeting.root = *party;
            meeting.root_number = number;
        }
    }
    if (meeting.root.call)
        meeting.root_call = *gt_call_at(all, meeting.root.call);
    return meeting;
}

/*
 * Each rank is held against one other, so that the work does not grow with the square of the
 * ranks.
 */
static void tell_order(const struct gt_parties *all, const struct meeting *meeting,
                       const struct gt_party *party)
{

    if (!meeting->orders_ranks || !(party->has_data || meeting->is_barrier))
        return;
    if (meeting->role != GT_ROLE_ALL_TO_ONE && party->call)
        gt_tell_order(all, meeting->root.posted, gt_call_at(all, party->call));
    if (meeting->role != GT_ROLE_ONE_TO_ALL && meeting->root.call)
        gt_tell_order(all, party->posted, &meeting->root_call);
}

static void settle(struct gt_parties *all, uint32_t first, const struct gt_details *call)
{
    struct meeting meeting = survey(all, first, call->peer);
    meeting.orders_ranks &= !(call->flags & GT_BETWEEN_GROUPS);
    GT_TELL_OF_PARTY(all, on_meeting, all, first);
    for (uint32_t number = first, next; number; number = next) {
        const struct gt_party *party = gt_party_at(all, number);
        bool is_rooted = meeting.role == GT_ROLE_ONE_TO_ALL || meeting.role == GT_ROLE_ALL_TO_ONE;
        bool is_root = party->posted.rank == meeting.root.posted.rank;
        bool must_wait = is_rooted ? is_root == (meeting.role == GT_ROLE_ALL_TO_ONE)
                                   : meeting.role == GT_ROLE_ALL_TO_ALL;
        next = party->next;
        tell_order(all, &meeting, party);
        if (is_rooted && !is_root)
            GT_TELL_OF_PARTY(all, on_partner, number, meeting.root_number);
        gt_party_match(all, number, is_rooted && !is_root ? &meeting.root.posted : &meeting.last,
                       must_wait);
    }
}

void gt_meetings_join(struct gt_meetings *meetings, uint32_t number, const struct gt_details *call)
{
    struct gt_party *party = gt_party_at(meetings->all, number);
    uint64_t member = (uint64_t)party->posted.rank << 32 | call->group;
    uint64_t place = gt_map_get(&meetings->calls_made, member) + 1;
    gt_map_set(&meetings->calls_made, member, place);

    uint64_t key = gt_hash_pair(call->group, place);
    uint64_t arrivals = gt_map_get(&meetings->arrivals, key);
    uint64_t count = (arrivals >> 32) + 1;
    bool is_full = (int64_t)count >= call->tag;
    party->next = (uint32_t)arrivals;
    gt_map_set(&meetings->arrivals, key, is_full ? 0 : count << 32 | number);
    if (is_full)
        settle(meetings->all, number, call);
}

void gt_meetings_release(struct gt_meetings *meetings)
{
    gt_map_release(&meetings->calls_made);
    gt_map_release(&meetings->arrivals);
}
