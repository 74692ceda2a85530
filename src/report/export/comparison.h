/* A comparison of runs, for a terminal and as JSON. */
#pragma once

#include "report/analyse/comparison.h"
#include "report/export/terminal.h"

void gt_print_comparison(struct gt_screen *screen, const struct gt_comparison *comparison);
void gt_print_comparison_json(FILE *stream, const struct gt_comparison *comparison);

/* "strong scaling", "weak scaling" or "before and after". */
const char *gt_comparison_name(const struct gt_comparison *comparison);
/* A sentence on what became of one run's time. */
const char *gt_comparison_verdict(const struct gt_comparison *comparison,
                                  const struct gt_compared_run *run);
/* A sentence on the serial share, for a comparison that has one. */
const char *gt_serial_share_text(const struct gt_comparison *comparison);
