/* What the library does inside mpirun or srun, apart from owning the run. */
#pragma once

#include "common/base/macros.h"

/* The name of the program that the launcher's arguments most likely start, or NULL. */
const char *gt_launched_program(char *const *arguments);

/* Sets the environment so that every rank, on any node, gets the library and the settings. */
void gt_launcher_pass_on(const char *launcher);
/* In a rank on another node: takes up the settings that were passed on. */
void gt_launcher_take_settings(void);

/* Says why, if the arguments show that the library was kept from the ranks. */
void gt_launcher_explain_no_ranks(char *const *arguments);
