/* What the subcommands of gputrace have in common. */
#pragma once

#include "report/export/terminal.h"

enum gt_exit_status {
    GT_EXIT_OK,
    GT_EXIT_FAILED, /* nothing could be read or written */
    GT_EXIT_USAGE,
};

/* A flag of one subcommand. A list of them ends with a NULL name. */
struct gt_flag {
    const char *name;
    const char *placeholder; /* NULL if it takes no value */
    const char *help;        /* NULL keeps it out of --help */
    /* Returns NULL, or what the value should have been. */
    const char *(*apply)(const struct gt_flag *flag, const char *value, void *settings);
    const void *data;
};

struct gt_command {
    const char *name;
    const char *operands;
    const char *purpose;
    const char *details;
    int (*run)(int count, char **arguments);
};

extern const struct gt_command gt_run_command;
extern const struct gt_command gt_report_command;
extern const struct gt_command gt_timeline_command;

/*
 * Applies the flags in both lists (more may be NULL), and returns the operands, ending in NULL.
 * It exits after --help and after wrong usage. With stops_at_operand, what follows the first
 * operand belongs to it.
 */
char **gt_parse_flags(const struct gt_command *command, const struct gt_flag *flags,
                      const struct gt_flag *more, bool stops_at_operand, int count,
                      char **arguments, void *settings);

_Noreturn void gt_wrong_usage(const struct gt_command *command, const char *problem);
void gt_print_version(void);
/* Returns the exit status: whether all of standard output could be written. */
int gt_finish_output(void);
