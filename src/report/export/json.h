/* The report as one JSON object. Its fields are a promise: add, but never change or remove. */
#pragma once

#include "report/analyse/messages.h"
#include "report/export/json_writer.h"

extern const char *const gt_table_keys[GT_TABLE_COUNT];

void gt_print_json(FILE *stream, const struct gt_run *run);
/* A phase's name, after those of the phases round it. */
void gt_json_phase_path(struct gt_json *json, const char *key, const struct gt_phase *phases,
                        uint32_t phase);

/* The member "time_s". */
void gt_json_state_times(struct gt_json *json, const struct gt_times *times);

/* Parts that the web page shares. The first is all but the ranks, their clocks and messages. */
void gt_json_run_figures(struct gt_json *json, const struct gt_run *run);
void gt_json_times(struct gt_json *json, const struct gt_times *times);
void gt_json_tables(struct gt_json *json, const gt_rows tables[GT_TABLE_COUNT]);
void gt_json_pair(struct gt_json *json, const struct gt_pair *pair);
