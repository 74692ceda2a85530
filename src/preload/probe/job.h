/* What a launcher's environment says about the job that this process belongs to. */
#pragma once

#include "common/base/macros.h"

struct gt_job {
    bool has_rank;
    uint64_t rank;
    uint64_t size; /* 0 if the launcher does not say */
};

struct gt_job gt_job_from_environment(void);
/* The same in all ranks of one launch, and different in the next. 0 if there is none. */
uint64_t gt_launch_identity(void);
/* Slurm's id of the job, or "". */
void gt_slurm_job_id(char *id, size_t size);
