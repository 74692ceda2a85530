/* What a replay of the run's dependencies found. */
#pragma once

#include "common/base/text.h"
#include "common/base/vec.h"

struct gt_run;

/* One change that the user asks about. */
struct gt_what_if {
    enum {
        GT_WHAT_IF_NAMED, /* a phase, function, kernel or MPI call */
        GT_WHAT_IF_TRANSFERS,
        GT_WHAT_IF_NETWORK,
    } subject;
    const char *name;
    double speedup; /* INFINITY for free */
};

struct gt_forecast {
    const char *obstacle; /* why there was no replay, or NULL. Then nothing else is set */
    const char *doubt;    /* why it should not be trusted, or NULL */
    bool is_part;         /* it covers less than the report does */
    uint64_t from_ns;     /* on the run's axis */
    uint64_t measured_ns;
    uint64_t replayed_ns; /* with no change */
    /* The critical path, by phase with children included, and by rank. Empty in a summary. */
    GT_VEC(struct gt_times) phases;
    GT_VEC(uint64_t) rank_ns;
    /* With all of the request's changes. */
    uint64_t expected_ns;
    uint64_t changed_ns;          /* their work, as a mean over ranks */
    uint64_t changed_critical_ns; /* and on the critical path */
};

/* Fills the run's forecast and its findings' expected times. Only a what-if can make it fail. */
bool gt_predict(struct gt_run *run, struct gt_error *error);
/* "the whole run", "the first 1.20 s" or "2.00 s to 3.50 s". */
const char *gt_replayed_part(const struct gt_run *run);
