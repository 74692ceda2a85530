/* Each device's peak memory, and which calls allocate over and over. */
#pragma once

#include "preload/probe/cuda/cupti_library.h"

void gt_note_allocation(const CUpti_ActivityMemory2 *record);
/* A context's memory goes with it, and no record says so. */
void gt_note_context_end(CUcontext context);

void gt_note_free(void);
/* Whether the call at path has allocated before, and something has been freed since. */
bool gt_is_reallocation(uint32_t path);
