/* The parts that the summary and the full report have in common. */
#pragma once

#include "report/export/terminal.h"

/* A sum over ranks as the mean that is shown. */
static inline uint64_t gt_mean(const struct gt_run *run, uint64_t sum)
{
    return sum / run->ranks.count;
}

/* What ran, on what, for how long. */
const char *gt_run_title(const struct gt_run *run);
void gt_print_title(struct gt_screen *screen, const struct gt_run *run);
/* Compute, transfer, communication and other: the mean, and the slowest rank. */
void gt_print_shares(struct gt_screen *screen, const struct gt_run *run);
void gt_print_phases(struct gt_screen *screen, const struct gt_run *run, size_t max_rows,
                     bool is_detailed);
void gt_print_steps(struct gt_screen *screen, const struct gt_run *run);
/* How the sampled and the estimated figures came about. */
void gt_print_methods(struct gt_screen *screen, const struct gt_run *run);
/* Starts a section of the full report. */
void gt_print_heading(struct gt_screen *screen, const char *title, const char *remark);
/* "Tracing cost about 0.4%." */
const char *gt_tracing_cost_sentence(const struct gt_run *run);
void gt_print_note(struct gt_screen *screen, const struct gt_note *note);

/* "pcg2.f:412", or "" without debug information. */
const char *gt_source_line(const struct gt_hot_spot *spot);
