/* The stages that build a gt_run, in the order in which gt_run_open runs them. */
#pragma once

#include "report/analyse/run.h"

/* Finds the run's folder, and reads the totals of one process for each rank. */
bool gt_load_ranks(struct gt_run *run, struct gt_error *error);
/* Reads through the timelines, if they are to be used, to learn whether they are whole. */
void gt_check_timelines(struct gt_run *run);
/* Puts the ranks on one axis of time. */
void gt_align_clocks(struct gt_run *run);
/* Replaces each rank's totals with those of the window, if one was asked for. */
bool gt_apply_window(struct gt_run *run, struct gt_error *error);
void gt_find_waits(struct gt_run *run);
void gt_share_samples(struct gt_rank *rank);
bool gt_build_phases(struct gt_run *run, struct gt_error *error);
void gt_sum_tables(struct gt_run *run);
void gt_rate_efficiency(struct gt_run *run);
void gt_estimate_tracing_cost(struct gt_run *run);
void gt_find_steps(struct gt_run *run);
/* Names the rank and the phase behind each wait. */
void gt_trace_waits(struct gt_run *run);
/* For the ranks that have not exited: where they are, and whom they wait for. */
void gt_find_stops(struct gt_run *run);
/* Says why the run is not faster. */
void gt_apply_rules(struct gt_run *run);
/* Says what was dropped, estimated or not seen. */
void gt_note_caveats(struct gt_run *run);
/* The part of that which also bears on a bare timeline. */
void gt_note_losses(struct gt_run *run);

void gt_add_note(struct gt_run *run, struct gt_note note);
/* One path's own time, without its children's. */
struct gt_times gt_path_times(const struct gt_rank *rank, size_t id);

struct gt_arrival {
    size_t rank; /* an index */
    uint64_t ns; /* on the run's clock */
};

/* A rank that has not exited may yet enter MPI_Finalize, so it counts with the end of its trace. */
struct gt_arrival gt_last_to_finalize(const struct gt_run *run);
