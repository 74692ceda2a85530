/*
 * The precedence of states. The sweep is given the thread's time in order and GPU work in any
 * order, and charges each instant to exactly one path.
 */
#pragma once

#include "common/fold/work_queue.h"
#include "common/format/snapshot.h"

enum {
    GT_SLICES = 256
};

/* What the thread did from the end of the previous stretch until end. */
struct gt_stretch {
    uint64_t end;
    uint32_t path;
    uint32_t mark : 31;
    uint32_t is_blocked : 1;
};

/* The GPU work of one state. */
struct gt_track {
    struct gt_work_queue waiting;
    struct gt_work running;
};

enum gt_track_id {
    GT_TRACK_COMPUTE,
    GT_TRACK_TRANSFER,
    GT_TRACK_COMMUNICATION,
    GT_TRACK_MIGRATION, /* those that nothing launched */
    GT_TRACK_FAULT,
    GT_TRACK_COUNT,
};

typedef void gt_charge_listener(void *listener, struct gt_work charged, enum gt_state state);

struct gt_sweep {
    const struct gt_names *names;
    struct gt_totals totals; /* wall_ns is how far the sweep has come */
    struct gt_track tracks[GT_TRACK_COUNT];
    uint64_t busy_until; /* the last end of any GPU work given so far */
    uint64_t slice_stop; /* the next middle or end of a slice */
    /* If set, hears of each time that the thread was communicating under a higher state. */
    void (*on_hidden)(void *listener, uint64_t start, uint64_t end);
    /* Set by gt_sweep_listen. */
    gt_charge_listener *on_charge;
    void *listener;
};

/* The slices start slice_ns wide, and double in width whenever they are used up. */
bool gt_sweep_init(struct gt_sweep *sweep, const struct gt_names *names, uint64_t slice_ns);
/* to is zeroed or an earlier copy. */
bool gt_sweep_copy(struct gt_sweep *to, const struct gt_sweep *from);
void gt_sweep_release(struct gt_sweep *sweep);
/* From now on, tells of every instant in order: the path and the state that it goes to. */
void gt_sweep_listen(struct gt_sweep *sweep, gt_charge_listener *on_charge, void *listener);

/* Every path given to the sweep must have a row in its totals. */
void gt_sweep_add_work(struct gt_sweep *sweep, struct gt_work work);
/* A GPU waited for pages from start until end. */
void gt_sweep_add_fault(struct gt_sweep *sweep, uint64_t start, uint64_t end);
/* Charges the time from wall_ns to the stretch's end. */
void gt_sweep_advance_slow(struct gt_sweep *sweep, struct gt_stretch stretch);

/* Whether, from wall_ns until end, the GPU is idle and the slice stays the same. */
GT_INLINE bool gt_sweep_is_clear_until(const struct gt_sweep *sweep, uint64_t end)
{
    return sweep->totals.overall.wall_ns >= sweep->busy_until && end < sweep->slice_stop;
}

/* The sweep must be clear until end. */
GT_INLINE void gt_sweep_charge(struct gt_sweep *sweep, uint32_t path, uint64_t end)
{
    struct gt_totals *totals = &sweep->totals;
    uint64_t length = end - totals->overall.wall_ns;
    uint64_t *in_path = &totals->paths.items[path].charged_ns;
    uint64_t *in_slice = &totals->slices.items[totals->slices.count - 1]
                              .state_ns[sweep->names->paths.items[path].state];
    *in_path += length;
    *in_slice += length;
    totals->overall.wall_ns = end;
}

GT_INLINE void gt_sweep_advance(struct gt_sweep *sweep, struct gt_stretch stretch)
{
    if (gt_likely(gt_sweep_is_clear_until(sweep, stretch.end) && !stretch.is_blocked))
        gt_sweep_charge(sweep, stretch.path, stretch.end);
    else
        gt_sweep_advance_slow(sweep, stretch);
}
