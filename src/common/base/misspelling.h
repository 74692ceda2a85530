/* Variables that look like settings and are none. */
#pragma once

#include "common/base/options.h"

/* entry is NAME=value, from the environment. Returns whether the name was meant as a setting. */
bool gt_is_unknown_setting(const char *entry);
/* The setting that such an entry most likely meant, or NULL if none is like it. */
const struct gt_option *gt_setting_meant(const char *entry);
