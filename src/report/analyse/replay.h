/* A rank's timeline as events, or folded again for any stretch of time. */
#pragma once

#include "common/format/timeline_file.h"
#include "report/analyse/run.h"

struct gt_replay {
    const struct gt_rank *rank;
    struct gt_timeline_reader reader;
};

void gt_replay_open(struct gt_replay *replay, const struct gt_rank *rank);
/* Gives the events that the rank's totals cover, with their paths in range. */
bool gt_replay_next(struct gt_replay *replay, struct gt_event *event);
void gt_replay_close(struct gt_replay *replay);

/* A stretch of a rank's own time. from may lie before its start. */
struct gt_window {
    int64_t from_ns;
    int64_t to_ns;
    uint64_t slice_ns;
};

/* The totals of a whole timeline within the window. Their times count from the window's start. */
struct gt_totals gt_fold_window(const struct gt_rank *rank, struct gt_window window);
