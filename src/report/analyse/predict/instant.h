/* A point in the run: when it was measured, and when it comes in each scenario of a replay. */
#pragma once

#include "report/analyse/predict/trail.h"

enum {
    GT_UNCHANGED, /* the first scenario */
    GT_SCENARIOS = 8,
};

struct gt_instant {
    uint64_t measured_ns; /* only ever compared, to tell what waited for what */
    double ns[GT_SCENARIOS];
    struct gt_trail *trail; /* of the unchanged scenario */
};

/* An instant that others wait for, perhaps before the replay has come to it. */
struct gt_stamp {
    struct gt_instant at;
    uint32_t holders;
    bool is_reached;
    /* A bit for each scenario in which the members' work is evened out, so all come at the mean. */
    uint8_t evened;
    uint32_t member_count;
    double *mean_ns;                   /* by scenario, if any is evened */
    GT_VEC(struct gt_stamp *) members; /* it is reached when the last of these is */
};

struct gt_instant gt_instant_copy(const struct gt_instant *instant);
void gt_instant_release(struct gt_instant *instant);
/*
 * Delays instant until cause. If cause was measured after deadline_ns, the two overlapped by that
 * much, and still do.
 */
void gt_follow(struct gt_instant *instant, const struct gt_instant *cause, uint64_t deadline_ns);
/* Whether following cause would change nothing. */
bool gt_is_past(const struct gt_instant *instant, const struct gt_instant *cause);

struct gt_stamp *gt_stamp_new(uint64_t measured_ns);
struct gt_stamp *gt_stamp_of(const struct gt_instant *instant);
void gt_stamp_reach(struct gt_stamp *stamp, const struct gt_instant *instant);
void gt_stamp_add_member(struct gt_stamp *stamp, struct gt_stamp *member);
bool gt_stamp_is_reached(struct gt_stamp *stamp);
/* Holds stamp in *place, and lets go of what was there. Either may be NULL. */
void gt_stamp_keep(struct gt_stamp **place, struct gt_stamp *stamp);
void gt_stamp_release(struct gt_stamp *stamp);
