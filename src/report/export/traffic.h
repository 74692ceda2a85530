/* The full report's section on point-to-point messages. */
#pragma once

#include "report/export/terminal.h"

/* Who sent how much to whom, and in what sizes. */
void gt_print_traffic(struct gt_screen *screen, const struct gt_run *run);
