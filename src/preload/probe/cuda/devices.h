/* The GPUs that the process can see and those that it uses. */
#pragma once

#include "preload/probe/cuda/cupti_library.h"

/*
 * Notes the device of the calling thread's context, if it has one, and at first all visible ones.
 */
bool gt_note_current_device(void);
