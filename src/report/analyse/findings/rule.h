/*
 * What a rule is written with. A rule starts from a zeroed finding, claims seconds for it, words
 * it, and hands it to gt_add_finding, once for each finding that it has. Rules run in order of
 * precedence, and each can claim only what the earlier ones left.
 */
#pragma once

#include "report/analyse/places.h"

/* The part of a path's own time that is not waiting, and the part that is, not yet claimed. */
uint64_t gt_unclaimed(const struct gt_rank *rank, size_t path);
uint64_t gt_unclaimed_wait(const struct gt_rank *rank, size_t path);

/* These claim up to ns of it, and return what they got. UINT64_MAX takes all that is left. */
uint64_t gt_claim(struct gt_run *run, struct gt_finding *finding, const struct gt_rank *rank,
                  size_t path, uint64_t ns);
uint64_t gt_claim_wait(struct gt_run *run, struct gt_finding *finding, const struct gt_rank *rank,
                       size_t path, uint64_t ns);

/* The mean over ranks of what the finding has claimed so far. */
uint64_t gt_claimed(const struct gt_run *run, const struct gt_finding *finding);
/* The mean rank's time without start-up, and whether a cost is at least 2% of that. */
uint64_t gt_time_at_stake(const struct gt_run *run);
bool gt_matters(const struct gt_run *run, uint64_t cost_ns);
/* The same, and also too long to be the noise of a very short run. */
bool gt_stands_out(const struct gt_run *run, uint64_t cost_ns);

/* A sentence to append, if tracing itself is a notable part of what has been claimed; else "". */
const char *gt_tracing_share(const struct gt_run *run, const struct gt_finding *finding,
                             uint64_t tracing_ns);

/* Names a rank as one of those at fault. Order and repeats do not matter. */
void gt_accuse(struct gt_finding *finding, const struct gt_rank *rank);
/* "ranks 1-3": the accused, or if there are none, the ranks whose seconds were claimed. */
const char *gt_accused(const struct gt_run *run, struct gt_finding *finding);

/* Sets where, function and phase to those of a path. */
void gt_place_finding(const struct gt_run *run, struct gt_finding *finding,
                      const struct gt_rank *rank, size_t path);
/*
 * Places it on the source line that has most of the claimed seconds, and returns the costliest
 * claim there. NULL if nothing was claimed.
 */
const struct gt_blame *gt_place_at_costliest(const struct gt_run *run, struct gt_finding *finding);

/*
 * Keeps the finding if it is a note, was given a cost by its rule, or has claimed enough to
 * matter; else drops it. Ranks and place default to those of the claims. Leaves it zeroed.
 */
void gt_add_finding(struct gt_run *run, struct gt_finding *finding);
/* Gives its claims back, for later rules, and leaves it zeroed. */
void gt_drop_finding(struct gt_run *run, struct gt_finding *finding);
/* An earlier rule's finding, or NULL. */
const struct gt_finding *gt_finding_named(const struct gt_run *run, const char *id);

enum gt_language {
    GT_LANGUAGE_C, /* or C++ */
    GT_LANGUAGE_FORTRAN,
    GT_LANGUAGE_PYTHON,
};

/* What the code that leads to a path is written in, so that advice can speak it. */
enum gt_language gt_language_at(const struct gt_rank *rank, size_t path);
enum gt_offload gt_offload_of(const struct gt_rank *rank);
/* "!$acc data" or "#pragma omp target data" for "data"; NULL for a CUDA program. */
const char *gt_directive(const struct gt_rank *rank, size_t path, const char *name);
