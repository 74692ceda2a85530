/* The paths of GPU work, as its launch foretells it and as its record tells it. */
#pragma once

#include "preload/record/thread.h"

/* name is a kernel's, or a copy's direction. Call it from one thread at a time. */
uint32_t gt_record_path(uint32_t parent, enum gt_path_kind kind, const char *name, uint32_t flags);
/* What a launch stands for until its record comes. A kernel that never ends is named by it. */
uint32_t gt_launch_path(struct gt_thread *thread, uint32_t call, enum gt_path_kind kind,
                        const char *name, uint32_t flags);
/* The path of a CUDA call that the thread's open MPI call makes. */
uint32_t gt_nested_call_path(struct gt_thread *thread, const struct gt_callee *callee);
/* True the first time that the thread launches this kernel in this context. */
bool gt_is_first_launch(struct gt_thread *thread, const char *name, uint32_t context);
