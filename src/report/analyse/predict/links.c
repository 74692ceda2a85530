#include "report/analyse/predict/links.h"

/* Up to this size, MPI buffers a message, and its sender need not wait for the receiver. */
static const uint64_t eager_bytes = 64 * GT_KIB;
/* A call that is shorter than this, and need not have waited, did not. */
static const uint64_t quick_call_ns = 5 * GT_MICROSECOND;
/* Between nodes, a partner may seem to arrive this long after the call that waited for it ends. */
static const uint64_t clock_error_ns = GT_MILLISECOND;

static void release_link(struct gt_link *link)
{
    if (!link || --link->holders)
        return;
    gt_stamp_release(link->posted);
    gt_stamp_release(link->completing);
    gt_stamp_release(link->partner);
    gt_stamp_release(link->progress);
    gt_stamp_release(link->evened_meeting);
    free(link);
}

static struct gt_link *new_link(const struct gt_action *action)
{
    struct gt_link *link = gt_allocate(sizeof *link);
    link->holders = 1;
    gt_stamp_keep(&link->posted, action ? action->entry : NULL);
    return link;
}

static void complete_in(struct gt_action *action, struct gt_link *link)
{
    link->holders++;
    link->next = action->links;
    action->links = link;
}

static void on_post(void *context, uint32_t number, const struct gt_party *party)
{
    struct gt_links *links = context;
    if (number >= links->by_party.count)
        gt_vec_resize(&links->by_party, (size_t)number + 1);
    release_link(links->by_party.items[number]);
    struct gt_link *link = links->by_party.items[number] = new_link(links->action);
    link->is_receive = party->is_receive;
    link->is_bulky = party->bytes > eager_bytes;
}

/* Leaving out a send that cannot matter lets its rank go on before the receive has been read. */
static void on_complete(void *context, uint32_t number)
{
    struct gt_links *links = context;
    struct gt_link *link = links->by_party.items[number];
    struct gt_action *action = links->action;
    if (!action)
        return;
    if (link->is_receive)
        gt_stamp_keep(&link->completing, action->entry);
    if (!(action->event.details.flags & GT_SENDS) || link->is_receive || link->is_bulky ||
        action->event.end - action->event.start >= quick_call_ns)
        complete_in(action, link);
}

static void on_partner(void *context, uint32_t number, uint32_t partner)
{
    struct gt_link **by_party = ((struct gt_links *)context)->by_party.items;
    gt_stamp_keep(&by_party[number]->partner, by_party[partner]->posted);
    gt_stamp_keep(&by_party[number]->progress, by_party[partner]->completing);
}

static void join(struct gt_stamp *all, struct gt_link *link)
{
    if (link->posted)
        gt_stamp_add_member(all, link->posted);
    gt_stamp_keep(&link->partner, all);
}

static void on_meeting(void *context, const struct gt_parties *parties, uint32_t first)
{
    struct gt_links *links = context;
    struct gt_stamp *all = gt_stamp_new(0);
    for (uint32_t number = first; number; number = gt_party_at(parties, number)->next)
        join(all, links->by_party.items[number]);
    for (uint32_t number = first; number && all->evened;
         number = gt_party_at(parties, number)->next)
        gt_stamp_keep(&links->by_party.items[number]->evened_meeting, all);
    all->is_reached = all->members.count == 0;
    gt_stamp_release(all);
}

static void on_match(void *context, uint32_t number, bool must_wait)
{
    struct gt_link *link = ((struct gt_links *)context)->by_party.items[number];
    link->is_matched = true;
    link->must_wait = must_wait;
}

struct gt_party_listener gt_links_listener(struct gt_links *links)
{
    return (
        struct gt_party_listener){ on_post, on_complete, on_partner, on_meeting, on_match, links };
}

static void release_gathering(struct gt_gathering *gathering)
{
    GT_EACH (link, &gathering->links)
        release_link(*link);
    gt_vec_release(&gathering->links);
}

static void gather(struct gt_gathering *gathering, struct gt_action *action, size_t ranks)
{
    gt_vec_add(&gathering->links, new_link(action));
    complete_in(action, gathering->links.items[gathering->links.count - 1]);
    if (gathering->links.count < ranks)
        return;
    struct gt_stamp *all = gt_stamp_new(0);
    GT_EACH (link, &gathering->links) {
        join(all, *link);
        (*link)->is_matched = (*link)->is_bulky = true;
    }
    gt_stamp_release(all);
    release_gathering(gathering);
}

void gt_links_take_call(struct gt_links *links, const struct gt_actor *actor,
                        struct gt_action *action)
{
    uint64_t role = gt_path_of(actor->rank, action->event.path)->detail;
    action->entry = gt_stamp_new(action->event.start);
    action->entry->evened = actor->plans[action->event.path].evened;
    actor->plans[action->event.path].elapsed_ns += action->event.end - action->event.start;
    links->action = action;
    if (role == GT_ROLE_INIT || role == GT_ROLE_FINALIZE)
        gather(&links->gatherings[role == GT_ROLE_FINALIZE], action,
               actor->simulation->run->ranks.count);
}

void gt_links_release(struct gt_links *links)
{
    GT_EACH (link, &links->by_party)
        release_link(*link);
    gt_vec_release(&links->by_party);
    for (size_t i = 0; i < GT_COUNT(links->gatherings); i++)
        release_gathering(&links->gatherings[i]);
}

static bool came_during(const struct gt_stamp *stamp, const struct gt_event *call)
{
    return stamp && stamp->at.measured_ns > call->start && stamp->at.measured_ns <= call->end;
}

/* The stamp that the call cannot end before, or NULL. */
static struct gt_stamp *awaited_by(const struct gt_actor *actor, const struct gt_link *link,
                                   const struct gt_event *call)
{
    /* Most MPIs move a large message only while its receiver is inside them. */
    if (came_during(link->progress, call) && link->is_bulky)
        return link->progress;
    if (!link->partner || link->is_receive || came_during(link->partner, call))
        return link->partner;
    /* A collective with nothing to pass between two ranks need not hold either. */
    bool may_be_skewed = link->must_wait && actor->simulation->run->clocks.count > 1;
    bool came_in_time =
        link->partner->at.measured_ns <= call->end + (may_be_skewed ? clock_error_ns : 0);
    return came_in_time && (link->must_wait || link->is_bulky) ? link->partner : NULL;
}

/* The late ranks have handed work to the early ones, so time may go back for them. */
static void arrive_at_mean(struct gt_instant *instant, const struct gt_stamp *meeting)
{
    for (int i = 0; i < GT_SCENARIOS; i++)
        if (meeting->evened & 1U << i)
            instant->ns[i] = meeting->mean_ns[i];
}

/* Uses up the links whose partners have been replayed. Returns whether that was all of them. */
static bool follow_partners(struct gt_actor *actor, struct gt_action *action, bool is_forced)
{
    while (action->links) {
        struct gt_link *link = action->links;
        struct gt_stamp *awaited =
            link->is_matched ? awaited_by(actor, link, &action->event) : NULL;
        bool is_ready = awaited ? gt_stamp_is_reached(awaited) : link->is_matched;
        struct gt_stamp *evened = link->posted == action->entry ? link->evened_meeting : NULL;
        bool can_even = evened && gt_stamp_is_reached(evened);
        if ((!is_ready || (evened && !can_even)) && !is_forced)
            return false;
        if (is_ready && awaited) {
            gt_follow(&actor->now, &awaited->at, UINT64_MAX);
            actor->arrival_ns = gt_max(actor->arrival_ns, awaited->at.measured_ns);
        } else if (!is_ready && (link->is_receive || awaited)) {
            actor->arrival_ns = action->event.end;
        }
        if (can_even)
            arrive_at_mean(&actor->now, evened);
        action->links = link->next;
        release_link(link);
    }
    return true;
}

bool gt_replay_mpi_call(struct gt_actor *actor, struct gt_action *action, bool is_forced)
{
    const struct gt_event *call = &action->event;
    if (!follow_partners(actor, action, is_forced))
        return false;
    /* Polling is waiting, unless the partner was there: then it was moving the message. */
    if (call->details.size_class == GT_SIZE_CLASS_POLL) {
        actor->polled_ns += call->end - call->start;
    } else {
        uint64_t polled_ns = actor->arrival_ns ? actor->polled_ns : 0;
        actor->now.measured_ns = gt_max(actor->arrival_ns, gt_excess(call->start, polled_ns));
        actor->polled_ns -= polled_ns;
        gt_work(actor, &actor->now, call->end, call->path);
    }
    actor->now.measured_ns = call->end;
    actor->arrival_ns = 0;
    return true;
}

void gt_action_release(struct gt_action *action)
{
    gt_stamp_release(action->entry);
    for (struct gt_link *link = action->links, *next; link; link = next) {
        next = link->next;
        release_link(link);
    }
}
