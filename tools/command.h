/* What the subcommands of gputrace have in common. */
#pragma once

#include "report/export/terminal.h"

enum gt_exit_status {
    GT_EXIT_OK,
    GT_EXIT_FAILED, /* nothing could be read or written */
    GT_EXIT_USAGE,
};

/* A flag of one subcommand. A list of them ends with a NULL name. --output is also -o. */
struct gt_flag {
    const char *name;
    /* NULL if it takes no value. Shells complete FILE, PATH, FOLDER, and choices as in "on|off". */
    const char *placeholder;
    const char *help; /* NULL keeps it out of --help */
    /* Returns NULL, or what the value should have been. */
    const char *(*apply)(const struct gt_flag *flag, const char *value, void *settings);
    const void *data;
};

typedef GT_VEC(struct gt_flag) gt_flag_list;

/* Parsing, --help, the man page, the reference page and the shells' completion all read this. */
struct gt_command {
    const char *name;
    const char *operands;
    const char *purpose;
    const char *details;
    const struct gt_flag *flags[2];         /* its own and any that it shares; either may be NULL */
    void (*add_flags)(gt_flag_list *flags); /* those that are made from another table, or NULL */
    bool stops_at_operand;                  /* what follows the first operand belongs to it */
    int (*run)(int count, char **arguments);
};

extern const struct gt_command gt_run_command;
extern const struct gt_command gt_report_command;
extern const struct gt_command gt_timeline_command;
extern const struct gt_command gt_export_command;
extern const struct gt_command gt_compare_command;
extern const struct gt_command gt_doctor_command;

/* Ends with NULL. */
extern const struct gt_command *const gt_commands[];

/* The caller releases the list. */
gt_flag_list gt_flags_of(const struct gt_command *command);
bool gt_is_output_flag(const struct gt_flag *flag);
/* "gputrace report [options] [RUN]". */
const char *gt_command_usage(const struct gt_command *command);
/* "--from SECONDS", "-o, --output PATH". */
const char *gt_flag_usage(const struct gt_flag *flag);

/* Applies the flags and returns the operands, ending in NULL. Exits after --help or wrong usage. */
char **gt_parse_flags(const struct gt_command *command, int count, char **arguments,
                      void *settings);

_Noreturn void gt_wrong_usage(const struct gt_command *command, const char *problem);
void gt_print_version(void);
/* The path of libgputrace.so, or NULL. */
const char *gt_find_library(void);
/* Returns the exit status: whether all of standard output could be written. */
int gt_finish_output(void);
