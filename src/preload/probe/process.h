/* This process's part in a run: a launcher, a rank, or neither. */
#pragma once

#include "common/base/options.h"

/*
 * Decides that, once. It runs as the library's constructor, and in any hook that another
 * library's constructor reaches first. Keeps errno.
 */
void gt_process_wake(void);

/* For a process that initialises MPI or CUDA. Returns whether it is being recorded. */
bool gt_process_becomes_rank(void);
/* What MPI says replaces what the launcher's variables said. */
void gt_process_set_rank(uint64_t rank, uint64_t world_size, bool was_spawned);
/* Saves the totals, as the process may end without another chance. */
void gt_process_aborting(void);
/* Does for _exit what the library's destructor does for exit. */
void gt_process_ends_abruptly(void);

/* The settings, once the process is awake. */
const struct gt_config *gt_process_config(void);

/* Says so in one line, and in the report. */
void gt_process_cannot_trace_cuda(const char *cause);

/* One rank tells of a problem that all of them will have. */
bool gt_process_speaks_for_job(void);
