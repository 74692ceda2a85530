/* Finds a run's folder and its files. */
#pragma once

#include "common/base/text.h"
#include "common/base/vec.h"

typedef GT_VEC(const char *) gt_paths;

/* path is a run's folder, or a folder of runs, of which the newest is taken. NULL on failure. */
const char *gt_find_run(const char *path, struct gt_error *error);
/* The folder's totals files, by name. */
gt_paths gt_list_totals(const char *folder);
