/* Samples where each thread computes, by a timer on its own CPU clock. */
#pragma once

#include "common/base/options.h"
#include "preload/record/thread.h"

/* Fills in the hooks that follow threads. Returns the period, or 0 if nothing is sampled. */
uint64_t gt_sampler_start(const struct gt_config *config, struct gt_thread_hooks *hooks);
