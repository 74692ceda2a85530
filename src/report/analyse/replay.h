/* A rank's timeline as events, or folded again for any stretch of time. */
#pragma once

#include "common/format/timeline_file.h"
#include "report/analyse/run.h"

struct gt_replay {
    const struct gt_rank *rank;
    struct gt_timeline_reader reader;
    struct gt_event ahead[16]; /* for gt_replay_next, since many decode faster than one */
    size_t ahead_count;
    size_t ahead_given;
};

void gt_replay_open(struct gt_replay *replay, const struct gt_rank *rank);
/*
 * Both give the events that the rank's totals cover, with their paths in range. Keep to one of
 * them. This one returns how many came, and 0 only at the end.
 */
size_t gt_replay_read(struct gt_replay *replay, struct gt_event *events, size_t most);

static inline bool gt_replay_next(struct gt_replay *replay, struct gt_event *event)
{
    if (replay->ahead_given == replay->ahead_count) {
        replay->ahead_given = 0;
        replay->ahead_count = gt_replay_read(replay, replay->ahead, GT_COUNT(replay->ahead));
    }
    if (replay->ahead_count)
        *event = replay->ahead[replay->ahead_given++];
    return replay->ahead_count > 0;
}

void gt_replay_close(struct gt_replay *replay);

/* A stretch of a rank's own time. from may lie before its start. */
struct gt_window {
    int64_t from_ns;
    int64_t to_ns;
    uint64_t slice_ns;
};

/* The totals of a whole timeline within the window. Their times count from the window's start. */
struct gt_totals gt_fold_window(const struct gt_rank *rank, struct gt_window window);
