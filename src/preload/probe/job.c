#include "preload/probe/job.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/format/snapshot.h"

#include <string.h>
#include <unistd.h>

struct launcher_family {
    const char *rank;
    const char *size;
    const char *identity[5];
};

/* Nearest first: mpirun inside a Slurm step leaves the step's variables in place. */
static const struct launcher_family families[] = {
    { "OMPI_COMM_WORLD_RANK",
      "OMPI_COMM_WORLD_SIZE",
      { "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "OMPI_MCA_orte_hnp_uri" } },
    { "PMI_RANK",
      "PMI_SIZE",
      { "I_MPI_HYDRA_UUID", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT" } },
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

static const struct launcher_family *nearest_family(struct gt_job *job)
{
    for (const struct launcher_family *family = families; family < families + GT_COUNT(families);
         family++)
        if (gt_parse_count(getenv(family->rank), &job->rank) && job->rank < GT_MAX_RANKS &&
            is_launch(family))
            return family;
    return NULL;
}

struct gt_job gt_job_from_environment(void)
{
    struct gt_job job = { .has_rank = true };
    const struct launcher_family *family = nearest_family(&job);
    if (!family)
        return (struct gt_job){ 0 };
    if (!gt_parse_count(getenv(family->size), &job.size) || job.size > GT_MAX_RANKS)
        job.size = 0;
    return job;
}

/* The argument after option, hashed, or 0. */
static uint64_t hash_argument_of(uint64_t pid, const char *option)
{
    char path[64];
    char words[4096] = "";
    uint64_t ignored;
    gt_format(path, sizeof path, "/proc/%llu/cmdline", (unsigned long long)pid);
    int fd = gt_open_regular(path, &ignored);
    if (fd < 0)
        return 0;
    size_t size = gt_read_at(fd, words, sizeof words - 2, 0);
    close(fd);
    for (const char *word = words; word < words + size; word += strlen(word) + 1)
        if (gt_same(word, option))
            return gt_hash_text(word + strlen(word) + 1, 0);
    return 0;
}

/* MPICH's Hydra tells its ranks nothing that names the job, but each node's proxy knows where
 * mpiexec is.
 */
static uint64_t hydra_identity(void)
{
    enum {
        MAX_WRAPPERS = 8,
        PARENT_FIELD = 4,
    };
    uint64_t pid = (uint64_t)getppid();
    for (int level = 0; level < MAX_WRAPPERS && pid > 1;
         level++, pid = gt_process_status(pid, PARENT_FIELD)) {
        uint64_t identity = hash_argument_of(pid, "--control-port");

        if (identity)
            return identity;
    }
    return 0;
}

uint64_t gt_launch_identity(void)
{
    struct gt_job job;
    const struct launcher_family *family = nearest_family(&job);
    if (!family)
        return 0;
    uint64_t identity = gt_same(family->rank, "PMI_RANK") ? hydra_identity() : 0;
    if (identity)
        return identity;
    for (const char *const *name = family->identity; *name; name++) {
        const char *value = getenv(*name);
        if (value)
            identity = gt_hash_text(value, identity);
    }
    return identity;
}

void gt_slurm_job_id(char *id, size_t size)
{
    uint64_t job;
    id[0] = '\0';
    if (gt_parse_count(getenv("SLURM_JOB_ID"), &job))
        gt_format(id, size, "%llu", (unsigned long long)job);
}
