/* Where CUPTI is installed. The library and `gputrace doctor` look in the same places. */
#pragma once

#include "common/base/text.h"

#include <limits.h>

struct gt_cupti_search {
    const char *setting;   /* a file or folder that overrides the search, or "auto" */
    const char *neighbour; /* a library of the program's CUDA, or "" */
    int driver_version;    /* 12040 for 12.4 */
};

/* Opens the first that suits the driver. Returns NULL, with the way out in error, if none does. */
void *gt_open_cupti(const struct gt_cupti_search *search, struct gt_error *error);
/* The file of an open CUPTI. Returns false, with the way out, if it is too old. */
bool gt_vet_cupti(void *library, char path[PATH_MAX], uint32_t *api_version,
                  struct gt_error *error);
