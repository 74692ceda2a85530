/* What the kernel knows of how the program's threads fare: on a core, queued for one, or asleep. */
#pragma once

#include "preload/record/thread.h"

/* Counts from now, with the calling thread as the lead. Both of these keep errno. */
void gt_usage_restart(const struct gt_thread *thread);
/* Leaves out what follows, such as the sleeping in MPI_Finalize. */
void gt_usage_stop(void);
/* For each checkpoint. Unless it is a tick, the program is asleep only because it awaits this. */
void gt_usage_describe(struct gt_snapshot *snapshot, bool is_tick);
