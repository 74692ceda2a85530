/* The device's side of CUDA: CUPTI's records of kernels, copies, memsets and allocations. */
#pragma once

#include "common/base/text.h"

bool gt_cuda_activity_start(struct gt_error *error);
/* Takes the last records, and leaves CUPTI to another client. */
void gt_cuda_activity_stop(void);
