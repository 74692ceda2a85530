/* The value of --what-if. */
#pragma once

#include "command.h"

/* Its settings are a struct that begins with a gt_request. */
const char *gt_add_what_if(const struct gt_flag *flag, const char *value, void *request);
