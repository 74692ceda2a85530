/* Turns CUPTI's activity records into events. */
#pragma once

#include "preload/probe/cuda/cupti_library.h"

/* Appends to the GPU's lane, so call it from one thread at a time. */
void gt_read_record(const CUpti_Activity *record);
