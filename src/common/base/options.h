/* The settings. One table drives the environment, the flags of `gputrace run`, and --help. */
#pragma once

#include "common/base/text.h"

#include <limits.h>

/* Stored in traces: only append. */
enum gt_mode {
    GT_MODE_OFF,
    GT_MODE_TRACE,
    GT_MODE_PROFILE,
};

enum gt_window_kind {
    GT_WINDOW_WHOLE,
    GT_WINDOW_TIMED,
    GT_WINDOW_API,
};

struct gt_window_setting {
    enum gt_window_kind kind;
    uint64_t from_ns;
    uint64_t to_ns; /* UINT64_MAX for the end */
};

struct gt_config {
    char runs_dir[PATH_MAX];
    enum gt_mode mode;
    bool summary;
    uint64_t max_bytes; /* GT_SIZE_AUTOMATIC unless the user chose */
    struct gt_window_setting window;
    uint64_t sample_hz;
    bool call_paths;
    char cupti[PATH_MAX];
};

#define GT_SIZE_AUTOMATIC UINT64_MAX

struct gt_option {
    const char *flag;
    const char *variable;
    const char *placeholder;
    const char *fallback; /* text, so that it passes through the same parser as user input */
    const char *accepted;
    const char *help;
    bool (*parse)(const char *text, void *field);
    size_t offset;
};

/* Ends with a row whose flag is NULL. */
extern const struct gt_option gt_options[];

/* Seconds, or a number with a unit: "1.5", "200ms", "2 min". */
bool gt_parse_time(const char *text, uint64_t *ns);

void gt_config_defaults(struct gt_config *config);
/* Returns false and leaves the setting alone if text is not an accepted value. */
bool gt_option_apply(const struct gt_option *option, const char *text, struct gt_config *config);
/* Reads the environment. Calls reject, if given, for each wrong value; the default then stands. */
void gt_config_from_environment(struct gt_config *config,
                                void (*reject)(const struct gt_option *option, const char *text));

/* The cap on one rank's timeline in a job of this many ranks. */
uint64_t gt_config_timeline_cap(const struct gt_config *config, uint64_t ranks);

/* Passed from one gputrace process to those that it starts. Not for users. */
#define GT_RUN_VARIABLE "GPUTRACE_INTERNAL_RUN"         /* the run's folder */
#define GT_OWNER_VARIABLE "GPUTRACE_INTERNAL_OWNER"     /* the process that prints the summary */
#define GT_COMMAND_VARIABLE "GPUTRACE_INTERNAL_COMMAND" /* pid of the command of `gputrace run` */
#define GT_TOLD_VARIABLE "GPUTRACE_INTERNAL_TOLD"       /* unknown settings have been named */
#define GT_CLAIM_VARIABLE "GPUTRACE_INTERNAL_RANK"      /* the process that stands for the rank */
