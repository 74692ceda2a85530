/* Finds Nsight Systems' programs and runs them. */
#pragma once

#include "common/base/text.h"

struct gt_nsys {
    const char *program;
    const char *scratch;
    const char *release;         /* "2025.3" */
    const char *importer_folder; /* NULL where it has no ImportNvtxt */
    bool is_isolated;            /* from the user's other processes */
    const char *printed;         /* by the latest program */
};

/* From PATH. Fails with what to install. */
bool gt_find_nsys(struct gt_nsys *nsys, const char *scratch, struct gt_error *error);
/* Whether it is this release or a later one. */
bool gt_nsys_is_from(const struct gt_nsys *nsys, const char *release);
/*
 * Runs a program in the scratch folder and in a clean environment, since a report stores its
 * environment. It must exit with 0 and leave the file product, if one is named. expected_ns is for
 * the progress line.
 */
bool gt_run_nsight_program(struct gt_nsys *nsys, const char *const *arguments, const char *product,
                           uint64_t expected_ns, struct gt_error *error);
