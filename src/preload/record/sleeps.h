/* Where and why the lead thread sleeps. The caller keeps these from running at once. */
#pragma once

#include "common/format/snapshot.h"

#include <sys/types.h>

void gt_sleeps_restart(pid_t lead);
/* Counts the lead thread's place, if it is asleep outside MPI and CUDA. */
void gt_sleeps_sample(void);
void gt_sleeps_describe(struct gt_snapshot *snapshot);
