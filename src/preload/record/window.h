/*
 * GPUTRACE_WINDOW: when the timeline is kept. It runs from the drain before a window to the one
 * that settles the window's end, and the reporter cuts off the rest. Used under the drain's lock.
 */
#pragma once

#include "common/base/options.h"
#include "common/format/snapshot.h"

void gt_window_start(const struct gt_window_setting *setting);
/* Whether the program chooses its windows. This needs no lock. */
bool gt_window_follows_program(void);
void gt_window_switch(bool is_on, uint64_t now_ns);
/* Whether the events from settled_ns to now_ns may touch a window. */
bool gt_window_is_near(uint64_t settled_ns, uint64_t now_ns);
/* Call it after gt_timeline_describe. */
void gt_window_describe(struct gt_snapshot *snapshot);
