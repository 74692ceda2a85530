/*
 * Replays a run's dependencies in one forward pass that holds only what is in flight. Work keeps
 * its measured length, times a factor. Waiting is thrown away, and comes back only where a
 * dependency causes it, so the unchanged scenario tests the dependencies against the real run.
 */
#pragma once

#include "report/analyse/predict/instant.h"
#include "report/analyse/run.h"

/* What a scenario does to one of a rank's paths, and what the replay found there. */
struct gt_path_plan {
    float factors[GT_SCENARIOS]; /* by which its work's length is multiplied */
    uint8_t evened; /* a collective's: the scenarios in which all ranks reach it at the mean time */
    uint64_t elapsed_ns;  /* an MPI call's, with its waiting */
    uint64_t replayed_ns; /* of its work, unchanged */
    uint64_t critical_ns; /* of that, on the critical path */
};

struct gt_simulation {
    const struct gt_run *run;
    uint64_t from_ns; /* on the run's axis; every rank's timeline must cover it */
    uint64_t to_ns;
    bool finds_critical_path;
    bool shares_gpus;                    /* some GPU serves several ranks */
    GT_VEC(struct gt_path_plan *) plans; /* by rank, then by path */
    /* The results count from from_ns. A call that to_ns cuts in two is left out of all of them. */
    uint64_t measured_ns;
    double replayed_ns[GT_SCENARIOS];
    size_t first_rank;      /* where the critical path begins */
    uint64_t late_start_ns; /* and how long after from_ns that rank began */
};

/* Gives every path factors of 1. */
void gt_simulation_init(struct gt_simulation *simulation, const struct gt_run *run);
void gt_simulate(struct gt_simulation *simulation);
void gt_simulation_release(struct gt_simulation *simulation);
