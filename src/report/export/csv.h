/* The report's tables as one rectangle of CSV, whose first column says which table a row is of. */
#pragma once

#include "report/analyse/run.h"

#include <stdio.h>

void gt_print_csv(FILE *stream, const struct gt_run *run);
