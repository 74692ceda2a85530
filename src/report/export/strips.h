/* Ranks as lines of letters, one for the state that took most of each column's time. */
#pragma once

#include "report/export/terminal.h"

/* A few telling ranks, from the totals, and the key to the letters. */
void gt_print_strips(struct gt_screen *screen, const struct gt_run *run);
