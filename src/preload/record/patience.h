/* Keeps a file system that does not answer from holding up the job. */
#pragma once

#include "common/base/macros.h"

/* The longest that a process waits for the disk, at its start and at its end. */
#define GT_PATIENCE_NS (5 * GT_SECOND)

/*
 * Does the work on a thread of its own, and returns whether that finished in time. If not, the
 * thread is left to it, so the work may touch only static data. One piece of work at a time.
 */
bool gt_finishes_in_time(void (*work)(void));
