/*
 * Reads all timelines by turns, always that of the rank which is furthest behind. Decoding takes
 * about as long as matching, so it runs ahead on a thread of its own.
 */
#pragma once

#include "common/format/event.h"
#include "report/analyse/run.h"

/* Some of one rank's events, in order. They last until the next turn is asked for. */
struct gt_turn {
    size_t rank; /* an index into the run's ranks */
    const struct gt_event *events;
    size_t count;
};

struct gt_feed;

static inline bool gt_is_mpi_call(const struct gt_rank *rank, const struct gt_event *event)
{
    return event->kind == GT_EVENT_CALL && gt_path_of(rank, event->path)->kind == GT_PATH_MPI_CALL;
}

/* Unless keeps_all, only MPI's calls and messages are given. The clocks must stay as they are. */
struct gt_feed *gt_feed_open(const struct gt_run *run, bool keeps_all);
/* Returns false at the end, and has then freed the feed. */
bool gt_feed_next(struct gt_feed *feed, struct gt_turn *turn);
/* Stops reading a rank. The turns that were read ahead still come. */
void gt_feed_drop(struct gt_feed *feed, size_t rank);
