/* Ties a GPU record to the call that launched it. Used under the drain's lock. */
#pragma once

#include "common/fold/launches.h"

/* Moves the work's path under its launch's, and its time to no earlier than the launch. */
void gt_tie_to_launch(const struct gt_launches *launches, struct gt_event *work);
