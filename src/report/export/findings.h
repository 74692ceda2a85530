/* The findings, as text and as JSON. */
#pragma once

#include "report/export/json_writer.h"
#include "report/export/terminal.h"

/* The first few, and every note, in as many lines as are given. */
void gt_print_top_findings(struct gt_screen *screen, const struct gt_run *run, size_t max_lines);
void gt_print_findings(struct gt_screen *screen, const struct gt_run *run);
/* Warns that the efficiency just printed means nothing, if the ranks repeat one job. */
void gt_qualify_efficiency(struct gt_screen *screen, const struct gt_run *run);
void gt_put_findings(struct gt_json *json, const struct gt_run *run);
