/*
 * An empty or relative entry in LD_LIBRARY_PATH, as a stray colon leaves, makes the loader search
 * the working directory. Anyone may have put a library there, so ours must not be found that way.
 */
#pragma once

#include "common/base/macros.h"

bool gt_search_path_is_relative(void);
/* "LD_LIBRARY_PATH=" and its absolute entries, in static storage. */
char *gt_absolute_search_path(void);
