/* The flags and the operand with which a subcommand chooses a run and a part of it. */
#pragma once

#include "command.h"

/* Their settings are a struct that begins with a gt_request. */
extern const struct gt_flag gt_selection_flags[];

#define GT_RUN_OPERAND_HELP                                                                        \
    "RUN is a run's folder, or a folder of runs, of which the newest is taken. The default is "    \
    "GPUTRACE_DIR, or else gputrace-runs."

struct gt_request gt_whole_run(void);
/* Opens the run that the operands name. Tells of failure on standard error. */
bool gt_open_selection(const struct gt_command *command, char **operands,
                       struct gt_request *request, struct gt_run *run);
/* Tells on standard error what had to be skipped. */
void gt_tell_of_damage(const struct gt_run *run);
