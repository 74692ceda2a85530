/* What the stages that trace waits have in common, and what the rules use of them. */
#pragma once

#include "report/analyse/stages.h"

/* The part of a rank's blocked host time in which it slept, and did not merely lack a core. */
uint64_t gt_asleep_ns(const struct gt_rank *rank);
/* How long the lead thread was ready to run but had no core, the tracer's own threads aside. */
uint64_t gt_queued_ns(const struct gt_rank *rank);
/* How long a rank may have waited only because it, or a partner, had no core. */
uint64_t gt_forced_wait_ns(const struct gt_run *run);
/* Where and why a rank was most often seen asleep, or NULL. */
const struct gt_sleep_row *gt_usual_sleep(const struct gt_run *run, const struct gt_rank *rank);

/* What a rank would need for these times with a core of its own and nobody to wait for. */
uint64_t gt_work_ns(const struct gt_rank *rank, const struct gt_times *times);
/* Without a call that has not returned, which is no cause of slowness but a hang. */
uint64_t gt_finished_wait_ns(const struct gt_rank *rank, size_t path);
/* All zero for a phase that the rank never entered. */
const struct gt_times *gt_times_in(const struct gt_rank *rank, uint32_t phase);
/* Three standard deviations of the difference between two sampled times. */
uint64_t gt_sampling_error(const struct gt_rank *rank, const struct gt_times *one,
                           const struct gt_times *other);
bool gt_is_within(const struct gt_run *run, uint32_t phase, uint32_t outer);

/* Makes them ascend, without repeats. */
void gt_sort_ranks(gt_rank_numbers *ranks);
/* Those that wait for more than a moment. The caller releases them. */
gt_rank_numbers gt_waiters_of(const struct gt_run *run, const struct gt_wait_cause *cause);

/* Fills in why the culprit was late. Returns false, changing nothing, if its work does not say. */
bool gt_explain_lateness(const struct gt_run *run, struct gt_wait_cause *cause, uint32_t culprit);
/* The phase that holds most of the rank's work. */
uint32_t gt_main_phase(const struct gt_run *run, const struct gt_rank *rank);
/* "Ranks 1-3 wait in MPI_Allreduce (pcg2.f:412) for rank 0, which spends 1.4x as long in spmv." */
const char *gt_describe_wait(const struct gt_run *run, const struct gt_wait_cause *cause);

/* From totals alone, whom each rank's calls most likely wait for. */
struct gt_suspects {
    const struct gt_run *run;
    const struct gt_rank *slowest;
    struct gt_map least_at_call; /* these hold an index into the ranks, plus one */
    struct gt_map busiest_in_group;
    struct gt_map runner_up_in_group;
    struct gt_map busiest_partner;
    struct gt_map group_of_path;
    struct gt_map least_ns;
    size_t last_to_finish;
};

void gt_suspects_open(struct gt_suspects *suspects, const struct gt_run *run);
/* NULL if there is none. */
const struct gt_rank *gt_suspect(const struct gt_suspects *suspects, const struct gt_rank *rank,
                                 size_t path);
void gt_suspects_close(struct gt_suspects *suspects);

static inline bool gt_is_collective(const struct gt_path *path)
{
    return path->kind == GT_PATH_MPI_CALL && path->detail >= GT_ROLE_ALL_TO_ALL &&
           path->detail <= GT_ROLE_SOME_TO_SOME;
}

static inline uint32_t gt_index_of(const struct gt_run *run, const struct gt_rank *rank)
{
    return (uint32_t)(rank - run->ranks.items);
}
