#include "preload/probe/job.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/format/snapshot.h"

#include <stdlib.h>

struct launcher_family {
    const char *rank;
    const char *size;
    const char *identity[4];
};

/* Nearest first: mpirun inside a Slurm step leaves the step's variables in place. */
static const struct launcher_family families[] = {
    { "OMPI_COMM_WORLD_RANK",
      "OMPI_COMM_WORLD_SIZE",
      { "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "OMPI_MCA_orte_hnp_uri" } },
    { "PMI_RANK", "PMI_SIZE", { "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT" } },
    { "PALS_RANKID", "PALS_NRANKS", { "PALS_APID" } },
    { "SLURM_PROCID",
      "SLURM_STEP_NUM_TASKS",
      { "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT" } },
    { "PMIX_RANK", "PMIX_SIZE", { "PMIX_NAMESPACE" } },
};

/* A batch script and an interactive shell have SLURM_PROCID too, but nothing launched them. */
static bool is_launch(const struct launcher_family *family)
{
    return !gt_same(family->rank, "SLURM_PROCID") ||
           (getenv(family->size) && !getenv("SLURM_PTY_PORT"));
}

static uint64_t identity_of(const struct launcher_family *family)
{
    uint64_t identity = 0;
    for (const char *const *name = family->identity; *name; name++) {
        const char *value = getenv(*name);
        if (value)
            identity = gt_hash_text(value, identity);
    }
    return identity;
}

struct gt_job gt_job_from_environment(void)
{
    for (const struct launcher_family *family = families; family < families + GT_COUNT(families);
         family++) {
        struct gt_job job = { .has_rank = true };
        if (!gt_parse_count(getenv(family->rank), &job.rank) || job.rank >= GT_MAX_RANKS ||
            !is_launch(family))
            continue;
        if (!gt_parse_count(getenv(family->size), &job.size) || job.size > GT_MAX_RANKS)
            job.size = 0;
        job.identity = identity_of(family);
        return job;
    }
    return (struct gt_job){ 0 };
}

void gt_slurm_job_id(char *id, size_t size)
{
    uint64_t job;
    id[0] = '\0';
    if (gt_parse_count(getenv("SLURM_JOB_ID"), &job))
        gt_format(id, size, "%llu", (unsigned long long)job);
}
