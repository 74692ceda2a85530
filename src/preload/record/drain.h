/*
 * Moves events from the lanes into the fold and the timeline, under one lock that is never held
 * across file output or a call to MPI or CUPTI. The fold thread usually runs it; a thread whose
 * lane is full runs it itself rather than lose an event.
 */
#pragma once

#include "common/base/clock.h"
#include "preload/record/thread.h"

/* Rung when a lane is filling. */
extern struct gt_bell gt_drain_bell;

/* For GPU records, with times in nanoseconds of GT_CLOCK. Its producers take turns. */
extern struct gt_lane gt_gpu_lane;

bool gt_drain_start(const struct gt_timebase *timebase);
void gt_drain(void);

/*
 * Drains, accounts for the time up to now, and ends the timeline's chunk. Fills in the totals
 * and threads of the snapshot, which stay valid until the next call. For the fold thread only.
 */
bool gt_drain_checkpoint(bool is_final, struct gt_snapshot *snapshot);

bool gt_drain_add_thread(struct gt_thread *thread);
void gt_drain_remove_thread(struct gt_thread *thread);
void gt_drain_visit_threads(void (*visit)(struct gt_thread *thread, void *context), void *context);
/* Makes the calling thread the one that the time model follows. */
void gt_drain_lead(struct gt_thread *thread);
/* The program starts or stops the timeline. It does nothing unless GPUTRACE_WINDOW is api. */
void gt_switch_window(bool is_on);

/* The least time between two readings of the lead thread's CPU clock, in ticks. */
uint64_t gt_reading_interval(void);
