/* What tells ranks that repeat one job from ranks that each have their own. */
#pragma once

#include "common/format/snapshot.h"

/* A hash of the arguments and the working folder. It also notes which files were inherited. */
uint64_t gt_task_start(void);
/* Adds the files that the program is now seen to be writing. For the fold thread. */
void gt_task_describe(struct gt_snapshot *snapshot);
