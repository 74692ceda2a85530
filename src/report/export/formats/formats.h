/* The formats of `gputrace export`. A writer's context is the const struct gt_run. */
#pragma once

#include "report/analyse/run.h"
#include "report/export/output.h"

struct gt_export_format {
    const char *name;
    const char *extensions;  /* separated by spaces; the first is the usual one */
    gt_output_writer *write; /* NULL if the build lacks its library */
    bool is_text;            /* it writes to the output's stream */
    bool needs_timeline;     /* it has nothing to say of a run with totals only */
    bool shows_findings;     /* and so their expected times */
    bool makes_folder;
    const char *library;
    const char *next; /* what to do with the file */
};

/* Ends with a row whose name is NULL. */
extern const struct gt_export_format gt_export_formats[];

/* Tells on standard error what was written, or why not. */
bool gt_export(const struct gt_export_format *format, const char *path, struct gt_run *run);

/* For a writer that has finished: how many spans it wrote. Fails if none. */
bool gt_count_exported(uint64_t count, struct gt_error *error);

gt_output_writer gt_write_nsight;
gt_output_writer gt_write_nvtxt;
gt_output_writer gt_write_otf2;
gt_output_writer gt_write_perfetto;
gt_output_writer gt_write_sqlite;

/* Returns the number of ranges. */
uint64_t gt_print_nvtxt(FILE *stream, const struct gt_run *run);
gt_output_writer gt_write_html;
