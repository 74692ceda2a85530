/* The rules. Each adds its findings to the run; rules.c says in which order. */
#pragma once

#include "report/analyse/findings/rule.h"

void gt_find_startup_bound(struct gt_run *run);
