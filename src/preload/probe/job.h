/* What a launcher's environment says about the job that this process belongs to. */
#pragma once

#include "common/base/macros.h"

struct gt_job {
    bool has_rank;
    uint64_t rank;
    uint64_t size;     /* 0 if the launcher does not say */
    uint64_t identity; /* the same in all ranks of one launch; 0 if there is none */
};

struct gt_job gt_job_from_environment(void);
/* Slurm's id of the job, or "". */
void gt_slurm_job_id(char *id, size_t size);
