/*
 * The launches whose GPU records may still come. States cannot be settled past the oldest.
 *
 * A launch closes with its record. Some never get one (an empty copy, a dropped record) and a
 * graph gets many, so a launch also closes once it is known to be over, by a later record on its
 * stream or a synchronisation, and a whole flush has passed since.
 */
#pragma once

#include "common/base/map.h"
#include "common/format/event.h"
#include "common/format/snapshot.h"

enum {
    GT_MAX_LAUNCHES = 1 << 16
};

struct gt_launch {
    uint64_t time;
    uint32_t correlation;
    uint32_t path;
    uint32_t stream;
    int32_t context;
    bool is_graph : 1;
    bool is_open : 1;
    bool is_recorded : 1;
    bool has_failed : 1;
    bool is_over : 1;  /* known at the last flush */
    bool is_stale : 1; /* has been through a flush */
};

struct gt_launches {
    GT_VEC(struct gt_launch) ring; /* launch number n is at n % GT_MAX_LAUNCHES */
    uint64_t oldest;
    uint64_t next;
    struct gt_map by_correlation; /* to launch number + 1 */
    struct gt_map over_before;    /* stream or context: launches before this time are over */
    struct gt_map recorded_events;
};

static inline bool gt_launches_empty(const struct gt_launches *launches)
{
    return launches->oldest == launches->next;
}

static inline struct gt_launch *gt_launch_at(const struct gt_launches *launches, uint64_t number)
{
    return &launches->ring.items[number % GT_MAX_LAUNCHES];
}

/* There must be fewer than GT_MAX_LAUNCHES. */
void gt_launches_add(struct gt_launches *launches, const struct gt_event *event);
/* Returns NULL for a launch that was never seen or has been forgotten. */
struct gt_launch *gt_launches_find(const struct gt_launches *launches, uint32_t correlation);
void gt_launches_note_record(struct gt_launches *launches, uint32_t correlation);
/* Takes a CUDA call: a failed launch, a synchronisation, or an event's record. */
void gt_launches_note_call(struct gt_launches *launches, const struct gt_event *call,
                           enum gt_role role);
void gt_launches_note_flush(struct gt_launches *launches);
/* Whether a synchronisation or a later record shows that the work has ended. */
bool gt_launch_has_ended(const struct gt_launches *launches, const struct gt_launch *launch);
void gt_launches_forget_oldest(struct gt_launches *launches);
/* The earliest time at which work that is still awaited could start. */
uint64_t gt_launches_horizon(const struct gt_launches *launches);
void gt_launches_release(struct gt_launches *launches);
