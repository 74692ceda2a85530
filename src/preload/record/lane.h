/* A ring of events with one producer, emptied by whoever holds the drain's lock. */
#pragma once

#include "common/format/event.h"

#include <stdatomic.h>

struct gt_lane {
    struct gt_event *events;
    uint32_t capacity; /* a power of two */
    uint32_t limit;    /* the head at which the producer next looks at the tail */
    _Atomic uint32_t head;
    _Atomic uint32_t tail;
};

/* Wakes the fold thread if the lane is filling, and drains it here if it is full. Keeps errno. */
GT_COLD void gt_lane_make_room(struct gt_lane *lane);

GT_INLINE struct gt_event *gt_lane_reserve(struct gt_lane *lane)
{
    uint32_t head = atomic_load_explicit(&lane->head, memory_order_relaxed);
    if (gt_unlikely(head == lane->limit))
        gt_lane_make_room(lane);
    return &lane->events[head & (lane->capacity - 1)];
}

GT_INLINE void gt_lane_commit(struct gt_lane *lane)
{
    uint32_t head = atomic_load_explicit(&lane->head, memory_order_relaxed);
    /* Orders the event before the head that tells the drain about it. */
    atomic_store_explicit(&lane->head, head + 1, memory_order_release);
}

GT_INLINE void gt_lane_append(struct gt_lane *lane, struct gt_event event)
{
    *gt_lane_reserve(lane) = event;
    gt_lane_commit(lane);
}
