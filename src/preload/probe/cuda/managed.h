/* Managed memory: page faults and migrations, which no launch announces. */
#pragma once

#include "preload/probe/cuda/cupti_library.h"
#include "preload/record/thread.h"

/* At an allocation of managed memory. Other programs are spared the cost of its counters. */
void gt_watch_managed_memory(struct gt_thread *thread);
bool gt_is_watching_managed_memory(void);
/* The call at path asks for these pages to move. */
void gt_note_prefetch(uintptr_t start, size_t bytes, uint32_t path);
/* Returns false for a record that says nothing that we keep. Call it from one thread at a time. */
bool gt_read_managed_record(const CUpti_ActivityUnifiedMemoryCounter2 *record,
                            struct gt_event *event);
