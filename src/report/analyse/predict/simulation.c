/* Reads the ranks' actions as the matcher comes to them, and replays each as soon as it can be. */
#include "report/analyse/blame/blame.h"
#include "report/analyse/clocks.h"
#include "report/analyse/match/feed.h"
#include "report/analyse/predict/links.h"

enum {
    /* The ranks are all moved on whenever this many actions have been read for each. */
    ACTIONS_A_ROUND = 256,
    /* Past this many in all, beside those of a few rounds, a call stops waiting for its partner. */
    MAX_WAITING_ACTIONS = 1 << 18,
};

static const uint64_t late_start_key = UINT64_C(1) << 63;

struct replayer {
    struct gt_simulation *simulation;
    GT_VEC(struct gt_actor) actors;
    struct gt_links links;
    size_t waiting; /* actions, over all ranks */
    size_t read_this_round;
};

/* A rank that only opened a context on a GPU takes no turn there. */
static bool has_only_touched(const struct gt_rank *rank, const struct gt_device *device)
{
    GT_EACH (work, &rank->data.totals.work)
        if (work->device == device->ordinal)
            return false;
    return rank->data.totals.work.count > 0 || !rank->times.state_ns[GT_GPU_COMPUTE];
}

static bool shares_gpus(const struct gt_run *run)
{
    struct gt_map users = { 0 };
    size_t uses = 0;
    GT_EACH (rank, &run->ranks) {
        GT_EACH (device, &rank->data.devices) {
            if (has_only_touched(rank, device))
                continue;
            gt_map_set(&users, (uintptr_t)gt_string(gt_text_of(rank, device->uuid_text)), 1);
            uses++;
        }
    }
    bool is_shared = users.count < uses;
    gt_map_release(&users);
    return is_shared;
}

void gt_simulation_init(struct gt_simulation *simulation, const struct gt_run *run)
{
    *simulation = (struct gt_simulation){
        .run = run, .from_ns = run->from_ns, .to_ns = run->to_ns, .shares_gpus = shares_gpus(run)
    };
    GT_EACH (rank, &run->ranks) {
        struct gt_path_plan *plans = gt_allocate(rank->paths.count * sizeof *plans);
        for (size_t path = 0; path < rank->paths.count; path++)
            for (int i = 0; i < GT_SCENARIOS; i++)
                plans[path].factors[i] = 1;
        gt_vec_add(&simulation->plans, plans);
    }
}

void gt_simulation_release(struct gt_simulation *simulation)
{
    GT_EACH (plans, &simulation->plans)
        free(*plans);
    gt_vec_release(&simulation->plans);
}

static bool is_lead(const struct gt_actor *actor, const struct gt_event *event)
{
    return event->thread == actor->rank->data.totals.overall.lead_thread;
}

static void replay_other_thread(struct gt_actor *actor, const struct gt_action *action)
{
    struct gt_instant thread = gt_beside_lead(actor, action->event.start);
    if (action->entry)
        gt_stamp_reach(action->entry, &thread);
    else
        gt_replay_cuda_call(actor, &thread, action);
    gt_instant_release(&thread);
}

/* Returns false if it must wait for another rank. */
static bool replay_action(struct gt_actor *actor, struct gt_action *action, bool is_forced)
{
    if (!is_lead(actor, &action->event)) {
        replay_other_thread(actor, action);
        return true;
    }
    if (!action->entry || !action->entry->is_reached) {
        if (action->event.kind == GT_EVENT_CALL)
            gt_lookahead_pass(&actor->ahead, action->own_start_ns);
        gt_replay_host(actor, action);
        if (action->entry)
            gt_stamp_reach(action->entry, &actor->now);
    }
    if (action->entry && action->is_cut)
        actor->has_stopped = true;
    else if (action->entry)
        return gt_replay_mpi_call(actor, action, is_forced);
    else if (action->event.kind == GT_EVENT_CALL)
        gt_replay_cuda_call(actor, &actor->now, action);
    return true;
}

/*
 * Returns whether that may have freed another rank. With is_forced, the first action cannot wait.
 */
static bool advance(struct replayer *replayer, struct gt_actor *actor, bool is_forced)
{
    bool has_moved = false;
    for (struct gt_action *action; (action = gt_queue_head(&actor->actions)); is_forced = false) {
        has_moved |= !action->entry || !action->entry->is_reached;
        if (!replay_action(actor, action, is_forced))
            break;
        gt_action_release(action);
        gt_queue_pop(&actor->actions);
        replayer->waiting--;
    }
    return has_moved;
}

/* Back and forth, so that a pipeline through the ranks takes one sweep whichever way it flows. */
static void advance_all(struct replayer *replayer)
{
    size_t count = replayer->actors.count;
    for (bool has_moved = true, is_forward = true; has_moved; is_forward = !is_forward) {
        has_moved = false;
        for (size_t i = 0; i < count; i++)
            has_moved |=
                advance(replayer, &replayer->actors.items[is_forward ? i : count - 1 - i], false);
    }
}

/* The call that ended first is the least likely to have a partner still to come. */
static void advance_until_waiting(struct replayer *replayer, size_t at_most)
{
    for (advance_all(replayer); replayer->waiting > at_most; advance_all(replayer)) {
        struct gt_actor *earliest = replayer->actors.items;
        uint64_t earliest_ns = UINT64_MAX;
        GT_EACH (actor, &replayer->actors) {
            const struct gt_action *action = gt_queue_head(&actor->actions);
            if (action && action->event.end < earliest_ns) {
                earliest = actor;
                earliest_ns = action->event.end;
            }
        }
        advance(replayer, earliest, true);
    }
    replayer->read_this_round = 0;
}

static bool is_action(const struct gt_actor *actor, const struct gt_event *event)
{
    if (event->kind == GT_EVENT_CALL)
        return !(event->details.flags & GT_NESTED);
    return is_lead(actor, event) &&
           (event->kind == GT_EVENT_BEGIN || event->kind == GT_EVENT_END ||
            event->kind == GT_EVENT_PROGRESS || event->kind == GT_EVENT_CONTEXT);
}

/* A launch's event comes just before that of its call, on the same thread. */
static void take_launch(struct gt_actor *actor, struct gt_event *call)
{
    uint64_t launch = gt_map_get(&actor->launches, call->thread);
    gt_map_set(&actor->launches, call->thread, 0);
    call->serial = (uint32_t)launch;
    call->details.flags |= (uint16_t)(launch >> 32) & GT_GRAPH;
}

static void add_action(struct replayer *replayer, struct gt_actor *actor, struct gt_action action)
{
    const struct gt_simulation *simulation = replayer->simulation;
    bool is_call = action.event.kind == GT_EVENT_CALL;
    bool is_mpi = gt_is_mpi_call(actor->rank, &action.event);
    /* Before the stretch, only marks and the GPU work that reaches into it matter. */
    if (is_mpi && action.event.end == simulation->from_ns && simulation->from_ns)
        return;
    if (is_call && !is_mpi)
        take_launch(actor, &action.event);
    gt_vec_add(&actor->actions, action);
    replayer->waiting++;
    replayer->read_this_round++;
    if (is_mpi)
        gt_links_take_call(&replayer->links, actor,
                           &actor->actions.items[actor->actions.count - 1]);
}

/* Returns false once the rank has left the stretch. */
static bool on_event(void *context, size_t rank, const struct gt_event *event)
{
    struct replayer *replayer = context;
    const struct gt_simulation *simulation = replayer->simulation;
    struct gt_actor *actor = &replayer->actors.items[rank];
    size_t round = ACTIONS_A_ROUND * replayer->actors.count;
    replayer->links.action = NULL;
    if (event->kind == GT_EVENT_LAUNCH)
        gt_map_set(&actor->launches, event->thread,
                   (uint64_t)event->details.flags << 32 | event->serial);
    if (!is_action(actor, event))
        return true;
    if (replayer->read_this_round >= round)
        advance_until_waiting(replayer, MAX_WAITING_ACTIONS + 4 * round);

    struct gt_action action = { .event = *event, .own_start_ns = event->start };
    action.event.start = gt_replay_time(actor, event->start);
    action.event.end = gt_replay_time(actor, event->end);
    action.is_cut = action.event.end == simulation->to_ns &&
                    gt_run_time(simulation->run, actor->rank, event->end) > simulation->to_ns;
    if (action.is_cut && action.event.start == simulation->to_ns)
        return !is_lead(actor, event);
    add_action(replayer, actor, action);
    return true;
}

static void open_actor(struct gt_actor *actor, struct gt_simulation *simulation, size_t index)
{
    actor->simulation = simulation;
    actor->rank = &simulation->run->ranks.items[index];
    actor->plans = simulation->plans.items[index];
    actor->key = (uint64_t)index << 32;
    actor->queues_for_core = gt_queued_ns(actor->rank) > actor->rank->times.blocked_ns / 2;
    gt_lookahead_open(&actor->ahead, actor->rank);
    gt_vec_resize(&actor->sampled, 2 * actor->rank->paths.count);

    actor->now.measured_ns = gt_replay_time(actor, 0);
    uint64_t late_ns = actor->now.measured_ns - simulation->from_ns;
    for (int i = 0; i < GT_SCENARIOS; i++)
        actor->now.ns[i] = (double)late_ns;
    if (simulation->finds_critical_path)
        actor->now.trail = gt_trail_extend(NULL, late_start_key | actor->key, (int64_t)late_ns);
}

/* A call that never returned was waiting, for all that is known, and so stays as long as it was. */
static void finish_actor(struct gt_actor *actor)
{
    uint64_t own_ns = actor->rank->window_from_ns + gt_wall_ns(actor->rank);
    struct gt_action last = { .event = { .kind = GT_EVENT_PROGRESS,
                                         .start = gt_replay_time(actor, own_ns) } };
    last.own_start_ns =
        (uint64_t)gt_rank_time(actor->simulation->run, actor->rank, last.event.start);
    if (actor->open_call && !actor->has_stopped)
        gt_work(actor, &actor->now, last.event.start, actor->open_call);
    else if (!actor->has_stopped)
        gt_replay_host(actor, &last);
}

static void close_actor(struct gt_actor *actor)
{
    gt_instant_release(&actor->now);
    gt_device_model_release(actor->gpu);
    gt_lookahead_close(&actor->ahead);
    gt_vec_release(&actor->actions);
    gt_vec_release(&actor->sampled);
    gt_map_release(&actor->launches);
}

static void store_critical_path(struct gt_simulation *simulation, const struct gt_trail *trail)
{
    struct gt_map sums = gt_trail_sums(trail);
    GT_EACH (slot, &sums.slots) {
        size_t rank = (slot->key & ~late_start_key) >> 32;
        if ((int64_t)slot->value <= 0)
            continue;
        if (slot->key & late_start_key) {
            simulation->first_rank = rank;
            simulation->late_start_ns = slot->value;
        } else {
            simulation->plans.items[rank][(uint32_t)slot->key].critical_ns = slot->value;
        }
    }
    gt_map_release(&sums);
}

void gt_simulate(struct gt_simulation *simulation)
{
    struct replayer replayer = { .simulation = simulation };
    struct gt_party_listener parties = gt_links_listener(&replayer.links);
    gt_vec_resize(&replayer.actors, simulation->run->ranks.count);
    GT_EACH (actor, &replayer.actors)
        open_actor(actor, simulation, (size_t)(actor - replayer.actors.items));
    gt_match(simulation->run, (struct gt_match_listener){ .on_event = on_event,
                                                          .parties = &parties,
                                                          .context = &replayer });
    advance_until_waiting(&replayer, 0);

    struct gt_instant end = { .measured_ns = simulation->from_ns };
    GT_EACH (actor, &replayer.actors) {
        finish_actor(actor);
        gt_follow(&end, &actor->now, UINT64_MAX);
        close_actor(actor);
    }
    simulation->measured_ns = end.measured_ns - simulation->from_ns;
    memcpy(simulation->replayed_ns, end.ns, sizeof end.ns);
    store_critical_path(simulation, end.trail);
    gt_instant_release(&end);
    gt_links_release(&replayer.links);
    gt_vec_release(&replayer.actors);
}
