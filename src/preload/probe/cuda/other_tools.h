/* CUPTI serves one tool at a time. This tells who has it, and gives way to one that comes later. */
#pragma once

#include "common/base/text.h"

/* Says so if the driver is set to load another tool, or if NVHPC's own profiler is on. */
void gt_note_other_cuda_tools(void);
/* Nsight Compute refuses to start while the driver is set to load us. */
void gt_withdraw_cuda_injection(void);
/* Such a tool sets the variable later, from inside the process, and refuses if it is set. */
bool gt_is_preloaded_with_cuda_tool(void);
/* Names the tool that has CUDA as well as can be told, and returns false. */
bool gt_blame_other_cuda_tool(struct gt_error *error);

/* The CUPTI that is in the process already, or NULL. */
void *gt_open_loaded_cupti(void);
/* stop is called, once, if the program turns to CUPTI itself. */
void gt_on_cupti_wanted(void (*stop)(void));
