/* The critical path, and the answer to --what-if. */
#pragma once

#include "report/export/json_writer.h"
#include "report/export/terminal.h"

/* A section of the full report. */
void gt_print_critical_path(struct gt_screen *screen, const struct gt_run *run);
/* A short report of its own. */
void gt_print_what_if(struct gt_screen *screen, const struct gt_run *run);
/* A change, in words. */
const char *gt_describe_what_if(const struct gt_what_if *what_if);
/* The members "replay", "critical_path" and "what_if". */
void gt_put_forecast(struct gt_json *json, const struct gt_run *run);
