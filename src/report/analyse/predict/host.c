/* A rank's own work between calls. */
#include "report/analyse/clocks.h"
#include "report/analyse/predict/actor.h"

/* A loop that polls does no more than this between two polls. */
static const uint64_t longest_poll_gap_ns = 20 * GT_MICROSECOND;

uint64_t gt_replay_time(const struct gt_actor *actor, uint64_t rank_ns)
{
    const struct gt_simulation *simulation = actor->simulation;
    uint64_t ns = gt_run_time(simulation->run, actor->rank, rank_ns);
    return gt_min(gt_max(ns, simulation->from_ns), simulation->to_ns);
}

void gt_work_like(struct gt_actor *actor, struct gt_instant *instant, uint64_t until_ns,
                  uint32_t path, uint32_t like)
{
    if (until_ns <= instant->measured_ns)
        return;
    uint64_t ns = until_ns - instant->measured_ns;
    instant->measured_ns = until_ns;
    for (int i = 0; i < GT_SCENARIOS; i++)
        instant->ns[i] += (double)ns * actor->plans[like].factors[i];
    actor->plans[path].replayed_ns += ns;
    if (instant->trail)
        instant->trail = gt_trail_extend(instant->trail, actor->key | path, (int64_t)ns);
}

struct gt_instant gt_beside_lead(const struct gt_actor *actor, uint64_t measured_ns)
{
    struct gt_instant instant = gt_instant_copy(&actor->now);
    int64_t later_ns = (int64_t)(measured_ns - instant.measured_ns);
    instant.measured_ns = measured_ns;
    for (int i = 0; i < GT_SCENARIOS; i++)
        instant.ns[i] += (double)later_ns;
    if (instant.trail)
        instant.trail = gt_trail_extend(instant.trail, actor->key | actor->mark, later_ns);
    return instant;
}

/*
 * The samples in a stretch share it. Most short stretches have none, and go where the latest
 * sample between the same calls went, which is right on average. Returns the last path.
 */
static uint32_t work_as_sampled(struct gt_actor *actor, const struct gt_action *action,
                                uint64_t until_ns)
{
    struct gt_lookahead *ahead = &actor->ahead;
    size_t count = gt_samples_before(ahead, action->own_start_ns);
    uint32_t site = action->event.path ? action->event.path : actor->mark;
    uint32_t *latest = &actor->sampled.items[2 * site + (action->event.kind == GT_EVENT_BEGIN)];
    uint64_t periods = 0;
    for (size_t i = 0; i < count; i++)
        periods += ahead->samples.items[ahead->samples.first + i].periods;
    for (; count; count--) {
        const struct gt_sample *sample = &ahead->samples.items[ahead->samples.first];
        double share = (double)sample->periods / (double)gt_max(periods, 1);
        uint64_t left_ns = gt_excess(until_ns, actor->now.measured_ns);
        /* One from before the stretch that is replayed says nothing of it. */
        if (gt_replay_time(actor, sample->ns) > actor->simulation->from_ns) {
            *latest = sample->path;
            gt_work(actor, &actor->now, actor->now.measured_ns + gt_whole(share * (double)left_ns),
                    sample->path);
        }
        periods -= sample->periods;
        gt_queue_pop(&ahead->samples);
    }
    uint32_t last = *latest ? *latest : actor->mark;
    gt_work(actor, &actor->now, until_ns, last);
    return last;
}

static bool is_empty_poll(const struct gt_event *event)
{
    return event->kind == GT_EVENT_CALL && (event->details.flags & (GT_EMPTY_POLL | GT_NOT_READY));
}

void gt_replay_host(struct gt_actor *actor, const struct gt_action *action)
{
    const struct gt_event *event = &action->event;
    if (event->kind == GT_EVENT_CONTEXT) {
        actor->mark = event->path;
        return;
    }
    uint64_t gap_ns = gt_excess(event->start, actor->now.measured_ns);
    if (actor->is_polling && is_empty_poll(event) && gap_ns < longest_poll_gap_ns) {
        actor->polled_ns += gap_ns;
        actor->now.measured_ns += gap_ns;
    }
    /* Samples miss the time off the core, so that stays with the mark. On a busy machine it is
     * spent queueing for the core, and shrinks with the work that wants it. */
    uint64_t blocked_ns = event->kind == GT_EVENT_PROGRESS ? event->details.received : 0;
    uint32_t last = work_as_sampled(actor, action, gt_excess(event->start, blocked_ns));
    gt_work_like(actor, &actor->now, event->start, actor->mark,
                 actor->queues_for_core ? last : actor->mark);

    actor->open_call = event->kind == GT_EVENT_PROGRESS ? event->path : 0;
    if (event->kind != GT_EVENT_PROGRESS)
        actor->is_polling = is_empty_poll(event);
    if (event->kind == GT_EVENT_BEGIN)
        actor->mark = event->path;
    else if (event->kind == GT_EVENT_END)
        actor->mark = (uint32_t)gt_path_of(actor->rank, event->path)->parent;
}
