/* The stretches of its time for which a rank has a timeline. */
#pragma once

#include "report/analyse/run.h"

typedef GT_VEC(struct gt_kept_window) gt_kept_windows;

/* Those that overlap from_ns to to_ns, cut to that. All times are the run's. */
gt_kept_windows gt_kept_between(const struct gt_run *run, const struct gt_rank *rank,
                                uint64_t from_ns, uint64_t to_ns);
/* Whether one unbroken stretch holds all but a sliver of the run's window, and which part. */
bool gt_covers_window(const struct gt_run *run, const struct gt_rank *rank,
                      struct gt_kept_window *part);
/* Why the rank's timeline is not whole, where it lies, and what to do: "has totals only; ...". */
const char *gt_explain_timeline(const struct gt_run *run, const struct gt_rank *rank);
