#include "report/analyse/match/channels.h"

#include "common/base/hash.h"

#include <string.h>

static void pair(struct gt_parties *all, uint32_t one, uint32_t other)
{
    struct gt_party *first = gt_party_at(all, one);
    struct gt_party *second = gt_party_at(all, other);
    bool first_receives = first->is_receive;
    const struct gt_party *send = first_receives ? second : first;
    struct gt_party *receive = first_receives ? first : second;
    receive->bytes = send->bytes;
    receive->thread = send->thread;
    GT_TELL_OF_PARTY(all, on_partner, one, other);
    GT_TELL_OF_PARTY(all, on_partner, other, one);
    /* A party may be gone once it has been matched. */
    struct gt_moment first_posted = first->posted;
    gt_party_match(all, one, &second->posted, first_receives);
    gt_party_match(all, other, &first_posted, !first_receives);
}

/* A rank that was not traced, or not chosen, would keep its partners waiting to the end. */
static bool is_absent(const struct gt_run *run, uint64_t rank)
{
    return run->ranks.count != run->ranks_expected && !gt_rank_numbered(run, rank);
}

/* A message within a node tells nothing about clocks. */
static bool is_of_no_interest(const struct gt_parties *all, const struct gt_party *party,
                              uint64_t peer)
{
    const struct gt_run *run = all->run;
    return all->listener.wants_only_other_clocks && run->ranks.count == run->ranks_expected &&
           peer < run->ranks.count &&
           run->ranks.items[peer].clock == run->ranks.items[party->posted.rank].clock;
}

static void enter_channel(struct gt_channels *channels, uint32_t number, int32_t destination)
{
    struct gt_party *party = gt_party_at(channels->all, number);
    const struct gt_envelope *envelope = &party->envelope;
    uint64_t peer = (uint64_t)(party->is_receive ? envelope->source : destination);
    if (is_absent(channels->all->run, peer) || is_of_no_interest(channels->all, party, peer)) {
        gt_party_match(channels->all, number, NULL, false);
        return;
    }
    uint64_t key = gt_hash_pair((uint64_t)envelope->group << 32 | (uint32_t)envelope->tag,
                                (uint64_t)envelope->source << 32 | (uint32_t)destination);
    uint64_t queue = gt_map_get(&channels->queues, key);
    uint32_t first = (uint32_t)(queue >> 32);
    uint32_t last = (uint32_t)queue;
    if (first && gt_party_at(channels->all, first)->is_receive != party->is_receive) {
        uint64_t second = gt_party_at(channels->all, first)->next;
        gt_map_set(&channels->queues, key, second ? second << 32 | last : 0);
        pair(channels->all, first, number);
        return;
    }
    party->next = 0;
    if (last)
        gt_party_at(channels->all, last)->next = number;
    gt_map_set(&channels->queues, key, (uint64_t)(first ? first : number) << 32 | number);
}

void gt_channels_send(struct gt_channels *channels, uint32_t party, int32_t destination)
{
    if (destination >= 0)
        enter_channel(channels, party, destination);
    else
        gt_party_match(channels->all, party, NULL, false);
}

static struct gt_posted_receives *receives_of(struct gt_channels *channels, uint32_t party)
{
    size_t rank = gt_party_at(channels->all, party)->posted.rank;
    if (rank >= channels->receives.count)
        gt_vec_resize(&channels->receives, rank + 1);
    return &channels->receives.items[rank];
}

void gt_channels_post_receive(struct gt_channels *channels, uint32_t party)
{
    gt_vec_add(&receives_of(channels, party)->parties, party);
}

static bool could_take(const struct gt_envelope *pattern, const struct gt_envelope *message)
{
    return pattern->group == message->group &&
           (pattern->source == GT_ANY || pattern->source == message->source) &&
           (pattern->tag == GT_ANY || pattern->tag == message->tag);
}

static void remove_at(struct gt_posted_receives *receives, size_t place)
{
    uint32_t *parties = receives->parties.items;
    memmove(&parties[place], &parties[place + 1],
            (--receives->parties.count - place) * sizeof *parties);
}

/* Moves a complete receive into its channel, unless an earlier one may belong before it there. */
static bool release(struct gt_channels *channels, struct gt_posted_receives *receives, size_t place)
{
    const struct gt_parties *all = channels->all;
    uint32_t number = receives->parties.items[place];
    const struct gt_party *party = gt_party_at(all, number);
    for (size_t earlier = 0; earlier < place; earlier++)
        if (could_take(&gt_party_at(all, receives->parties.items[earlier])->envelope,
                       &party->envelope))
            return false;
    remove_at(receives, place);
    receives->held_back--;
    enter_channel(channels, number,
                  (int32_t)all->run->ranks.items[party->posted.rank].data.process.rank);
    return true;
}

void gt_channels_end_receive(struct gt_channels *channels, uint32_t number,
                             const struct gt_envelope *envelope, uint32_t call)
{
    struct gt_posted_receives *receives = receives_of(channels, number);
    size_t place = 0;
    while (receives->parties.items[place] != number)
        place++;
    gt_party_complete(channels->all, number, call);
    if (envelope && envelope->source >= 0 && envelope->tag != GT_ANY) {
        gt_party_at(channels->all, number)->envelope = *envelope;
        receives->held_back++;
        if (!release(channels, receives, place))
            return;
    } else {
        remove_at(receives, place);
        gt_party_match(channels->all, number, NULL, false);
    }
    /* Only those after it can have been held back by it. */
    while (receives->held_back && place < receives->parties.count)
        place += !(gt_party_at(channels->all, receives->parties.items[place])->is_complete &&
                   release(channels, receives, place));
}

void gt_channels_release(struct gt_channels *channels)
{
    GT_EACH (receives, &channels->receives)
        gt_vec_release(&receives->parties);
    gt_vec_release(&channels->receives);
    gt_map_release(&channels->queues);
}
