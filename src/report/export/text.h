/* The reports that are read in a terminal. */
#pragma once

#include "report/export/terminal.h"

/* At most GT_SCREEN_LINES lines of GT_SCREEN_WIDTH columns, at any number of ranks. */
void gt_print_summary(struct gt_screen *screen, const struct gt_run *run);
void gt_print_report(struct gt_screen *screen, const struct gt_run *run);
/* width is that of the whole line. */
void gt_print_timeline(struct gt_screen *screen, const struct gt_run *run, size_t width);
