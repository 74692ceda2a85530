/* Has the reporter print the summary when the job ends. */
#pragma once

#include "common/base/macros.h"

/*
 * Even when nothing is to be printed, the reporter saves the summary and the program's names in
 * the folder. With await_ranks it first gives the other ranks a moment to finish.
 */
void gt_print_summary(const char *folder, bool is_wanted, bool await_ranks);
