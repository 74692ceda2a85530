/* Names and makes a run's folder. */
#pragma once

#include "common/base/text.h"

#include <limits.h>

struct gt_run_folder {
    char path[PATH_MAX];
    bool is_ours;     /* this process made it, and so prints the summary */
    int made_parents; /* how many folders above it had to be made too */
};

/* Makes a new folder in runs_dir, named after the program and the time. */
bool gt_run_folder_create(struct gt_run_folder *folder, const char *runs_dir, const char *program,
                          struct gt_error *error);
/* Makes or joins the folder that all ranks with this launch identity arrive at. */
bool gt_run_folder_share(struct gt_run_folder *folder, const char *runs_dir, uint64_t identity,
                         struct gt_error *error);
/* Removes it, and the parents made for it, if no rank came. Returns whether it did. */
bool gt_run_folder_remove_if_empty(const struct gt_run_folder *folder);
