/* The GPUs that the process can see and those that it uses, with their peak memory. */
#pragma once

#include "preload/probe/cuda/cupti_library.h"

/* Notes the device of the calling thread's context, if it has one, and at first all visible ones.
 */
bool gt_note_current_device(void);
/* Call it from one thread at a time. */
void gt_note_allocation(const CUpti_ActivityMemory2 *record);
