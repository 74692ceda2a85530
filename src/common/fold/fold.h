/*
 * Turns one rank's events into totals. The rank runs it as it goes, and the reporter runs it on
 * any part of a timeline. Use a fold from one thread at a time.
 *
 * Counts and bytes are added at once. The lead thread's time waits in a bounded backlog for as
 * long as GPU records that could overlap it may still come.
 *
 * Each thread's events come in order, and a launch before its work. An event's path must be
 * in the names, which may grow but must not move.
 */
#pragma once

#include "common/fold/gpu_totals.h"
#include "common/fold/launches.h"
#include "common/fold/sweep.h"
#include "common/fold/traffic.h"

enum {
    GT_MAX_BACKLOG = 1 << 18
};

struct gt_fold {
    struct gt_sweep sweep;
    struct gt_launches launches;
    struct gt_traffic traffic;
    struct gt_gpu_rows gpu_rows;
    GT_VEC(struct gt_stretch) backlog;
    GT_VEC(uint64_t) open_marks; /* by path: begins less ends */
    uint64_t known_until;        /* the lead thread's time that has been told */
    uint64_t last_mark_ns;       /* on any thread */
    uint32_t mark;               /* the phase that it is in */
    struct gt_event progress;    /* the latest, for a call that has not returned */
    bool awaits_migrations;      /* which no launch announces, so time waits for two flushes */
    uint64_t flush_ns[2];        /* the last two whole ones, the latest first */
};

bool gt_fold_init(struct gt_fold *fold, const struct gt_names *names, uint64_t slice_ns);
/* Before the first event: leaves the time until then in no state. */
void gt_fold_skip_to(struct gt_fold *fold, uint64_t time);
void gt_fold_release(struct gt_fold *fold);

/* The same as gt_fold_event for each in turn, but faster. They must all be of one thread. */
void gt_fold_events(struct gt_fold *fold, const struct gt_event *events, size_t count);
void gt_fold_event_slow(struct gt_fold *fold, const struct gt_event *event);
void gt_fold_defer(struct gt_fold *fold, struct gt_stretch stretch);

/*
 * Gives the totals up to the lead thread's latest event, in view->totals, without disturbing the
 * fold. view is zeroed or an earlier view. Unless is_final, GPU work that is overdue is presumed
 * to be running.
 */
bool gt_fold_view(const struct gt_fold *fold, bool is_final, struct gt_sweep *view);

/* Whether the sweep has kept up with the lead thread, and may go on. */
GT_INLINE bool gt_fold_is_current(const struct gt_fold *fold)
{
    return gt_launches_empty(&fold->launches) && fold->backlog.count == 0;
}

/* The lead thread was in path until end. */
GT_INLINE void gt_fold_host_time(struct gt_fold *fold, uint64_t end, uint32_t path, bool blocked)
{
    if (end <= fold->known_until)
        return;
    fold->known_until = end;
    struct gt_stretch stretch = { end, path, fold->mark, blocked };
    if (gt_likely(gt_fold_is_current(fold)))
        gt_sweep_advance(&fold->sweep, stretch);
    else
        gt_fold_defer(fold, stretch);
}

/* What a call or a message adds to its path, which must have a row. */
GT_INLINE void gt_fold_count(struct gt_fold *fold, struct gt_path_totals *row,
                             const struct gt_event *event)
{
    row->bytes_sent += event->details.sent;
    row->bytes_received += event->details.received;
    if (event->details.flags & GT_SENDS)
        gt_traffic_add_message(&fold->traffic, &fold->sweep.totals, event);
}

/* What every call adds. Its path must have a row. */
GT_INLINE void gt_fold_call(struct gt_fold *fold, const struct gt_event *event)
{
    struct gt_totals *totals = &fold->sweep.totals;
    struct gt_path_totals *row = &totals->paths.items[event->path];
    row->calls += event->details.count;
    row->elapsed_ns += event->end - event->start;
    gt_fold_count(fold, row, event);
    if (event->thread != totals->overall.lead_thread)
        return;
    totals->overall.lead_calls += event->details.count;
    if (event->details.flags & GT_NESTED)
        return;
    if (event->details.size_class)
        gt_traffic_add_wait(&fold->traffic, totals, event);
    gt_fold_host_time(fold, event->start, fold->mark, false);
    gt_fold_host_time(fold, event->end, event->path, false);
}

GT_INLINE void gt_fold_event(struct gt_fold *fold, const struct gt_event *event)
{
    if (gt_likely(event->kind == GT_EVENT_CALL && event->path < fold->sweep.totals.paths.count &&
                  fold->sweep.names->paths.items[event->path].state == GT_COMMUNICATION))
        gt_fold_call(fold, event);
    else
        gt_fold_event_slow(fold, event);
}
