/* Names and makes a run's folder, with limited patience for the disk. */
#pragma once

#include "common/base/text.h"

#include <limits.h>

struct gt_run_folder {
    char path[PATH_MAX];
    bool is_ours;     /* this process made it, and so prints the summary */
    int made_parents; /* how many folders above it had to be made too */
};

/*
 * Makes or joins the folder that all ranks with this launch identity arrive at. With no identity,
 * makes a new one, named after the program and the time. Once in a process.
 */
bool gt_run_folder_open(struct gt_run_folder *folder, const char *runs_dir, const char *program,
                        uint64_t identity, struct gt_error *error);

/* The same for all ranks of a run. With its name, it tells the run from any other. */
uint64_t gt_run_folder_key(const struct gt_run_folder *folder);

enum gt_folder_state {
    GT_FOLDER_IN_USE,
    GT_FOLDER_REMOVED,
    GT_FOLDER_STALLED,
};

/* Removes it, and the parents made for it, if no rank came. */
enum gt_folder_state gt_run_folder_remove_if_empty(const struct gt_run_folder *folder);
