/* The host's side of CUDA: driver calls, and the launches among them. */
#pragma once

#include "preload/probe/cuda/cupti_library.h"
#include "preload/record/thread.h"

bool gt_cuda_callbacks_start(struct gt_error *error);
void gt_cuda_callbacks_stop(void);

/* We are called from the middle of cuInit, so its start is recorded by hand. */
void gt_cuda_note_init(const void *hook_frame);
