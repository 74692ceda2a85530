#include "report/analyse/match/parties.h"

#include "report/analyse/clocks.h"

uint32_t gt_party_new(struct gt_parties *all)
{
    uint32_t number = all->unused_party;
    if (number) {
        all->unused_party = gt_party_at(all, number)->next;
    } else {
        gt_vec_resize(&all->parties, all->parties.count + 1);
        number = (uint32_t)all->parties.count;
    }
    return number;
}

uint32_t gt_call_add(struct gt_parties *all, size_t rank, const struct gt_event *event)
{
    uint32_t number = all->unused_call;
    if (number) {
        all->unused_call = gt_call_at(all, number)->unsettled;
    } else {
        gt_vec_resize(&all->calls, all->calls.count + 1);
        number = (uint32_t)all->calls.count;
    }
    *gt_call_at(all, number) = (struct gt_waiting_call){
        .start = { rank, event->start },
        .end_ns = event->end,
        /* A poll or a probe moves nothing, so all of it is waiting. */
        .until_ns = event->details.size_class == GT_SIZE_CLASS_POLL ? event->end : event->start,
        .path = event->path,
        .last_partner = (uint32_t)rank,
        .unsettled = 1,
        .thread = event->thread,
        .is_bulky = event->details.size_class > gt_size_class(64 * GT_KIB),
        .is_lead = event->thread == all->run->ranks.items[rank].data.totals.overall.lead_thread,
    };
    return number;
}

static void tell_wait(const struct gt_parties *all, struct gt_waiting_call *call)
{
    if (call->is_lead && call->until_ns > call->start.ns && all->listener.on_wait)
        all->listener.on_wait(all->listener.context, call->start, call->until_ns, call->path,
                              call->last_partner);
    call->is_lead = false;
}

void gt_call_release(struct gt_parties *all, uint32_t number)
{
    struct gt_waiting_call *call = gt_call_at(all, number);
    if (--call->unsettled)
        return;
    tell_wait(all, call);
    call->unsettled = all->unused_call;
    all->unused_call = number;
}

void gt_tell_order(const struct gt_parties *all, struct gt_moment cause,
                   const struct gt_waiting_call *call)
{
    if (all->listener.on_order)
        all->listener.on_order(all->listener.context, cause,
                               (struct gt_moment){ call->start.rank, call->end_ns },
                               call->is_bulky ? 0 : call->end_ns - call->start.ns);
}

/*
 * A send or a broadcast's root may return before its partner arrives, and then it did not wait
 * for it. If it was still there when the partner came, that is what held it.
 */
static void note_arrival(const struct gt_parties *all, const struct gt_party *party)
{
    const struct gt_rank *ranks = all->run->ranks.items;
    struct gt_waiting_call *call = gt_call_at(all, party->call);
    int64_t arrival = gt_time_in(all->run, &ranks[call->start.rank], &ranks[party->partner.rank],
                                 party->partner.ns);
    if (arrival > 0 && (party->must_wait || (uint64_t)arrival <= call->end_ns) &&
        (uint64_t)arrival > call->until_ns) {
        call->until_ns = gt_min((uint64_t)arrival, call->end_ns);
        call->last_partner = (uint32_t)party->partner.rank;
    }
    if (party->is_receive)
        gt_tell_order(all, party->partner, call);
    if (party->is_receive && all->listener.on_message)
        all->listener.on_message(all->listener.context,
                                 &(struct gt_message){ party->partner,
                                                       { call->start.rank, call->end_ns },
                                                       party->bytes,
                                                       party->envelope.tag,
                                                       party->thread,
                                                       call->thread });
}

static void settle_if_ready(struct gt_parties *all, uint32_t number)
{
    struct gt_party *party = gt_party_at(all, number);
    if (!party->is_complete || !party->is_matched)
        return;
    if (party->call) {
        if (party->has_partner)
            note_arrival(all, party);
        gt_call_release(all, party->call);
    }
    party->next = all->unused_party;
    all->unused_party = number;
}

void gt_party_complete(struct gt_parties *all, uint32_t number, uint32_t call)
{
    struct gt_party *party = gt_party_at(all, number);
    party->is_complete = true;
    party->call = call;
    if (call) {
        gt_call_at(all, call)->unsettled++;
        GT_TELL_OF_PARTY(all, on_complete, number);
    }
    settle_if_ready(all, number);
}

void gt_party_match(struct gt_parties *all, uint32_t number, const struct gt_moment *partner,
                    bool must_wait)
{
    struct gt_party *party = gt_party_at(all, number);
    party->is_matched = true;
    party->must_wait = must_wait;
    party->has_partner = partner != NULL;
    if (partner)
        party->partner = *partner;
    GT_TELL_OF_PARTY(all, on_match, number, must_wait);
    settle_if_ready(all, number);
}

void gt_parties_finish(struct gt_parties *all)
{
    GT_EACH (call, &all->calls)
        tell_wait(all, call);
    gt_vec_release(&all->parties);
    gt_vec_release(&all->calls);
}
