/* A page's timeline, packed as events.js unpacks it. */
#pragma once

#include "report/analyse/run.h"
#include "report/export/json_writer.h"

/* The member "timeline". Its size, and the memory that it takes, do not grow with the run. */
void gt_json_page_timeline(struct gt_json *json, const struct gt_run *run);
