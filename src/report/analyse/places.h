/* Where a path lies in the program's source. */
#pragma once

#include "report/analyse/run.h"

/* "pcg2.f:412", else the function, else the marked phase, else "". */
const char *gt_where(const struct gt_run *run, const struct gt_rank *rank, size_t path);
/* " (pcg2.f:412)", " (in pcg2ap)" or "", to follow a name in a sentence. */
const char *gt_at(const struct gt_run *run, const struct gt_rank *rank, size_t path);
/* The innermost marked phase or function around a path: not its call, kernel or copy. */
uint32_t gt_phase_around(const struct gt_run *run, const struct gt_rank *rank, size_t path);
uint32_t gt_phase_or_around(const struct gt_run *run, uint32_t phase);
/* As a sentence names it: a function without its namespaces, and cut if it is long. */
const char *gt_phase_name(const struct gt_run *run, uint32_t phase);
