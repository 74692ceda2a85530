/* The formats of `gputrace export`. A writer's context is the const struct gt_run. */
#pragma once

#include "report/export/output.h"

struct gt_export_format {
    const char *name;
    const char *extensions; /* separated by spaces; the first is the usual one */
    gt_output_writer *write;
    bool is_text;        /* it writes to the output's stream */
    bool needs_timeline; /* it has nothing to say of a run with totals only */
    const char *next;    /* what to do with the file */
};

/* Ends with a row whose name is NULL. */
extern const struct gt_export_format gt_export_formats[];

gt_output_writer gt_write_perfetto;
