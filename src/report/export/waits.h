/* Who waits for whom: over the run, and where a job that has not ended was last seen. */
#pragma once

#include "report/export/json_writer.h"
#include "report/export/terminal.h"

void gt_print_wait_causes(struct gt_screen *screen, const struct gt_run *run);
const char *gt_describe_stop(const struct gt_run *run, const struct gt_stop *stop);
/* Prints nothing for a job that ended normally. */
void gt_print_stops(struct gt_screen *screen, const struct gt_run *run, size_t max_rows);
void gt_put_waits(struct gt_json *json, const struct gt_run *run);
