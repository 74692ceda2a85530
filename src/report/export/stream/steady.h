/* Chooses what to show where a format cannot take the whole run. */
#pragma once

#include "report/analyse/run.h"

struct gt_steady_window {
    uint64_t from_ns;
    uint64_t to_ns;
    bool is_part; /* some spans lie outside it */
};

/*
 * The run's window if it is within both limits. Otherwise the most that is: from the start, if
 * --from chose that, or else around the median span, which is where a solver's loop is.
 */
struct gt_steady_window gt_steady_window(const struct gt_run *run, uint64_t most_ns,
                                         uint64_t most_spans);
