/* The threads' lanes: marks, the functions that stand in for marks, and calls. */
#pragma once

#include "report/export/stream/source.h"

struct gt_open_phase {
    struct gt_span span;
    uint32_t function; /* its phase; 0 for a mark */
};

struct gt_thread_lane {
    struct gt_span_lane *lane;
    GT_VEC(struct gt_open_phase) open; /* outermost first: marks, then functions */
    size_t mark_count;
    size_t begun_count;              /* of those, how many the listener has heard of */
    uint64_t now_ns;                 /* nothing later may start before this */
    uint64_t lingers_until_ns;       /* how long the latest sample may stand for */
    GT_VEC(struct gt_event) pending; /* messages whose call is still to come */
    struct gt_event unreturned;      /* the call that it was last seen in */
    uint32_t correlation;            /* of the launch whose call is still to come */
};

struct gt_threads {
    struct gt_source *source;
    GT_VEC(struct gt_thread_lane) by_index;
    GT_VEC(uint32_t) shown_function; /* by phase: the innermost one that gets spans, or 0 */
    bool shows_functions;
};

void gt_threads_init(struct gt_threads *threads, struct gt_source *source);
struct gt_thread_lane *gt_thread_lane(struct gt_threads *threads, uint16_t index);
/* Takes any event. Samples must come in order of time among the others. */
void gt_threads_take(struct gt_threads *threads, const struct gt_event *event);
/* Ends what is open at the end of a stretch of timeline, at this time of the rank's. */
void gt_threads_end(struct gt_threads *threads, uint64_t rank_ns);
void gt_threads_release(struct gt_threads *threads);
