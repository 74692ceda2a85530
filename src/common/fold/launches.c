#include "common/fold/launches.h"

/* Programs make streams and events without end; forgetting one only closes a launch later. */
static const size_t max_remembered = 1 << 14;

static uint64_t context_key(int32_t context)
{
    return UINT64_C(1) << 32 | (uint32_t)context;
}

static void remember(struct gt_map *map, uint64_t key, uint64_t value)
{
    if (map->count >= max_remembered)
        gt_map_clear(map);
    gt_map_set(map, key, value);
}

static void note_over_before(struct gt_launches *launches, uint64_t key, uint64_t time)
{
    if (time > gt_map_get(&launches->over_before, key))
        remember(&launches->over_before, key, time);
}

void gt_launches_add(struct gt_launches *launches, const struct gt_event *event)
{
    /* Starting over at 0 keeps a program with few launches in flight in the first pages. */
    if (gt_launches_empty(launches)) {
        launches->oldest = launches->next = 0;
        gt_map_clear(&launches->recorded_events);
    }
    if (!gt_vec_reserve(&launches->ring, (size_t)GT_MAX_LAUNCHES) ||
        !gt_map_set(&launches->by_correlation, event->serial, launches->next + 1))
        return;
    *gt_launch_at(launches, launches->next++) =
        (struct gt_launch){ .time = event->start,
                            .correlation = event->serial,
                            .path = event->path,
                            .stream = event->details.group,
                            .context = event->details.peer,
                            .is_graph = (event->details.flags & GT_GRAPH) != 0,
                            .is_open = true };
}

struct gt_launch *gt_launches_find(const struct gt_launches *launches, uint32_t correlation)
{
    uint64_t number = gt_map_get(&launches->by_correlation, correlation);
    return number ? gt_launch_at(launches, number - 1) : NULL;
}

void gt_launches_note_record(struct gt_launches *launches, uint32_t correlation)
{
    struct gt_launch *launch = gt_launches_find(launches, correlation);
    if (!launch)
        return;
    launch->is_recorded = true;
    launch->is_open &= launch->is_graph;
    note_over_before(launches, launch->stream, launch->time);
}

/* A CUDA event stands for its stream and the launches made before it was recorded. */
static void note_event_record(struct gt_launches *launches, const struct gt_event *call)
{
    uint64_t key = (uint64_t)(uint32_t)call->details.tag << 1;
    remember(&launches->recorded_events, key, (uint64_t)call->details.group + 1);
    gt_map_set(&launches->recorded_events, key | 1, call->start);
}

static void note_event_sync(struct gt_launches *launches, const struct gt_event *call)
{
    uint64_t key = (uint64_t)(uint32_t)call->details.tag << 1;
    uint64_t stream = gt_map_get(&launches->recorded_events, key);
    if (stream)
        note_over_before(launches, stream - 1, gt_map_get(&launches->recorded_events, key | 1));
}

void gt_launches_note_call(struct gt_launches *launches, const struct gt_event *call,
                           enum gt_role role)
{
    if (call->details.flags & (GT_FAILED | GT_NOT_READY)) {
        struct gt_launch *launch =
            role == GT_ROLE_LAUNCH ? gt_launches_find(launches, call->serial) : NULL;
        if (launch) {
            launch->is_open = false;
            launch->has_failed = true;
        }
    } else if (role == GT_ROLE_SYNC_STREAM) {
        note_over_before(launches, call->details.group, call->start);
    } else if (role == GT_ROLE_SYNC_CONTEXT) {
        note_over_before(launches, context_key(call->details.peer), call->start);
    } else if (role == GT_ROLE_RECORD_EVENT) {
        note_event_record(launches, call);
    } else if (role == GT_ROLE_SYNC_EVENT) {
        note_event_sync(launches, call);
    }
}

bool gt_launch_has_ended(const struct gt_launches *launches, const struct gt_launch *launch)
{
    return launch->is_over || launch->time < gt_map_get(&launches->over_before, launch->stream) ||
           launch->time < gt_map_get(&launches->over_before, context_key(launch->context));
}

void gt_launches_note_flush(struct gt_launches *launches)
{
    /*
     * CUPTI withholds a whole buffer while any work in it is unfinished. A buffer holds
     * consecutive launches, so those back to the last recorded one may be waiting with it.
     */
    bool may_be_withheld = false;
    for (uint64_t number = launches->next; number > launches->oldest; number--) {
        struct gt_launch *launch = gt_launch_at(launches, number - 1);
        if (launch->has_failed)
            continue;
        if (launch->is_over && !may_be_withheld)
            launch->is_open = false;
        if (launch->is_recorded)
            may_be_withheld = false;
        else if (!launch->is_over)
            may_be_withheld = true;
        launch->is_over = !launch->is_open || gt_launch_has_ended(launches, launch);
        launch->is_stale = true;
    }
}

void gt_launches_forget_oldest(struct gt_launches *launches)
{
    uint32_t correlation = gt_launch_at(launches, launches->oldest)->correlation;
    if (gt_map_get(&launches->by_correlation, correlation) == ++launches->oldest)
        gt_map_set(&launches->by_correlation, correlation, 0);
}

uint64_t gt_launches_horizon(const struct gt_launches *launches)
{
    /* Threads hand their launches in by turns, so the oldest need not be the earliest. */
    uint64_t horizon = UINT64_MAX;
    for (uint64_t number = launches->oldest; number < launches->next; number++)
        if (gt_launch_at(launches, number)->is_open)
            horizon = gt_min(horizon, gt_launch_at(launches, number)->time);
    return horizon;
}

void gt_launches_release(struct gt_launches *launches)
{
    gt_vec_release(&launches->ring);
    gt_map_release(&launches->by_correlation);
    gt_map_release(&launches->over_before);
    gt_map_release(&launches->recorded_events);
}
