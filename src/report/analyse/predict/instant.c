#include "report/analyse/predict/instant.h"

#include "report/analyse/strings.h"

struct gt_instant gt_instant_copy(const struct gt_instant *instant)
{
    gt_trail_hold(instant->trail);
    return *instant;
}

void gt_instant_release(struct gt_instant *instant)
{
    gt_trail_release(instant->trail);
    instant->trail = NULL;
}

void gt_follow(struct gt_instant *instant, const struct gt_instant *cause, uint64_t deadline_ns)
{
    uint64_t overlap_ns = gt_excess(cause->measured_ns, deadline_ns);
    if (cause->trail && cause->ns[GT_UNCHANGED] - (double)overlap_ns > instant->ns[GT_UNCHANGED]) {
        struct gt_trail *trail = gt_trail_hold(cause->trail);
        gt_trail_release(instant->trail);
        instant->trail =
            overlap_ns ? gt_trail_extend(trail, trail->key, -(int64_t)overlap_ns) : trail;
    }
    instant->measured_ns = gt_max(instant->measured_ns, cause->measured_ns - overlap_ns);
    for (int i = 0; i < GT_SCENARIOS; i++) {
        double ns = cause->ns[i] - (double)overlap_ns;
        instant->ns[i] = ns > instant->ns[i] ? ns : instant->ns[i];
    }
}

bool gt_is_past(const struct gt_instant *instant, const struct gt_instant *cause)
{
    bool is_past = cause->measured_ns <= instant->measured_ns;
    for (int i = 0; i < GT_SCENARIOS; i++)
        is_past &= cause->ns[i] <= instant->ns[i];
    return is_past;
}

struct gt_stamp *gt_stamp_new(uint64_t measured_ns)
{
    struct gt_stamp *stamp = gt_allocate(sizeof *stamp);
    stamp->at.measured_ns = measured_ns;
    stamp->holders = 1;
    return stamp;
}

struct gt_stamp *gt_stamp_of(const struct gt_instant *instant)
{
    struct gt_stamp *stamp = gt_stamp_new(instant->measured_ns);
    gt_stamp_reach(stamp, instant);
    return stamp;
}

void gt_stamp_reach(struct gt_stamp *stamp, const struct gt_instant *instant)
{
    stamp->at = gt_instant_copy(instant);
    stamp->is_reached = true;
}

void gt_stamp_add_member(struct gt_stamp *stamp, struct gt_stamp *member)
{
    member->holders++;
    stamp->member_count++;
    stamp->evened |= member->evened;
    stamp->at.measured_ns = gt_max(stamp->at.measured_ns, member->at.measured_ns);
    gt_vec_add(&stamp->members, member);
}

static void destroy(struct gt_stamp *stamp)
{
    gt_instant_release(&stamp->at);
    gt_vec_release(&stamp->members);
    free(stamp->mean_ns);
    free(stamp);
}

/* A member has no members of its own. */
static void drop_last_member(struct gt_stamp *stamp)
{
    struct gt_stamp *member = stamp->members.items[--stamp->members.count];
    if (--member->holders == 0)
        destroy(member);
}

static void join_last_member(struct gt_stamp *stamp)
{
    const struct gt_instant *arrival = &stamp->members.items[stamp->members.count - 1]->at;
    gt_follow(&stamp->at, arrival, UINT64_MAX);
    if (stamp->evened && !stamp->mean_ns)
        stamp->mean_ns = gt_allocate(sizeof arrival->ns);
    for (int i = 0; stamp->evened && i < GT_SCENARIOS; i++)
        stamp->mean_ns[i] += arrival->ns[i] / stamp->member_count;
    drop_last_member(stamp);
    stamp->is_reached = stamp->members.count == 0;
}

bool gt_stamp_is_reached(struct gt_stamp *stamp)
{
    while (stamp->members.count && stamp->members.items[stamp->members.count - 1]->is_reached)
        join_last_member(stamp);
    return stamp->is_reached;
}

void gt_stamp_keep(struct gt_stamp **place, struct gt_stamp *stamp)
{
    if (stamp)
        stamp->holders++;
    gt_stamp_release(*place);
    *place = stamp;
}

void gt_stamp_release(struct gt_stamp *stamp)
{
    if (!stamp || --stamp->holders)
        return;
    while (stamp->members.count)
        drop_last_member(stamp);
    destroy(stamp);
}
