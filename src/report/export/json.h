/* The report as one JSON object. Its fields are a promise: add, but never change or remove. */
#pragma once

#include "report/analyse/run.h"

#include <stdio.h>

void gt_print_json(FILE *stream, const struct gt_run *run);
