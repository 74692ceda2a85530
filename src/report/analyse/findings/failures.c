/* A GPU that the program could not use, and the errors that CUDA gave it. */
#include "report/analyse/findings/rules.h"
#include "report/analyse/gpu.h"

#include <inttypes.h>

enum {
    MAX_ERRORS = 3
};

static const char *why_unused(const struct gt_run *run, const struct gt_rank *rank,
                              const char **advice)
{
    const struct gt_cuda *cuda = &rank->data.cuda;
    gt_cuda_errors errors = gt_find_cuda_errors(run, rank);
    struct gt_cuda_error first = errors.count ? errors.items[0] : (struct gt_cuda_error){ 0 };
    gt_vec_release(&errors);
    *advice = first.count ? first.advice
                          : "Run it where a GPU is visible; `gputrace doctor` shows what is.";
    if (first.count)
        return gt_stringf("%s failed with %s", gt_text_of(rank, gt_path_of(rank, first.path)->name),
                          first.name);
    if (cuda->no_gpu_text && !rank->data.visible_devices.count)
        return gt_text_of(rank, cuda->no_gpu_text);
    if (cuda->driver_version && !rank->data.visible_devices.count)
        return "it got no GPU from CUDA";
    *advice =
        "Check the program's own switch for the GPU, and that its offload runtime is installed.";
    return cuda->driver_version ? "it opened the GPU and computed on the host"
                                : "it never started CUDA";
}

static bool has_fallen_back(const struct gt_rank *rank)
{
    return rank->data.device_code.count && !rank->data.process.gpu_problem_text &&
           !rank->tables[GT_TABLE_KERNELS].count;
}

void gt_find_gpu_unused(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    const struct gt_rank *first = NULL;
    /* Beside ranks that use a GPU, one that never asked for one is a master or a writer. */
    bool others_use_gpus = run->tables[GT_TABLE_KERNELS].count > 0;
    GT_EACH (rank, &run->ranks) {
        if (!gt_sees_whole_run(run) || !has_fallen_back(rank) ||
            (others_use_gpus && !rank->data.cuda.no_gpu_text &&
             (!rank->data.cuda.driver_version || rank->data.visible_devices.count)))
            continue;
        first = first ? first : rank;
        gt_accuse(&finding, rank);
        for (size_t id = 0; id < rank->paths.count; id++)
            if (gt_path_of(rank, id)->state == GT_HOST_COMPUTE)
                gt_claim(run, &finding, rank, id, UINT64_MAX);
    }
    if (!first)
        return;
    finding.cost_ns = gt_max(gt_claimed(run, &finding), 1);
    finding.text = gt_stringf("%s holds device code, but %s ran no kernel: %s.",
                              gt_text_of(first, first->data.device_code.items[0].file_text),
                              gt_accused(run, &finding), why_unused(run, first, &finding.advice));
    gt_add_finding(run, &finding);
}

/* One finding for each of the first few codes, placed where the lowest rank first got it. */
void gt_find_cuda_error(struct gt_run *run)
{
    struct {
        struct gt_finding finding;
        struct gt_cuda_error error;
        const struct gt_rank *rank;
    } kinds[MAX_ERRORS] = { 0 };
    GT_EACH (rank, &run->ranks) {
        gt_cuda_errors errors = gt_find_cuda_errors(run, rank);
        GT_EACH (error, &errors) {
            size_t i = 0;
            while (i < MAX_ERRORS && kinds[i].rank && kinds[i].error.code != error->code)
                i++;
            if (i == MAX_ERRORS)
                continue;
            kinds[i].error.count += error->count;
            if (!kinds[i].rank) {
                kinds[i].rank = rank;
                kinds[i].error = *error;
            }
            gt_accuse(&kinds[i].finding, rank);
        }
        gt_vec_release(&errors);
    }
    for (size_t i = 0; i < MAX_ERRORS && kinds[i].rank; i++) {
        struct gt_finding *finding = &kinds[i].finding;
        const struct gt_cuda_error *error = &kinds[i].error;
        const struct gt_rank *rank = kinds[i].rank;
        gt_place_finding(run, finding, rank, error->path);
        finding->is_note = true;
        finding->text = gt_stringf(
            "CUDA returned error %" PRIu64 " (%s) %s, first from %s%s.", error->code, error->name,
            error->count == 1 ? "once" : gt_counted(error->count, "time"),
            gt_text_of(rank, gt_path_of(rank, error->path)->name), gt_at(run, rank, error->path));
        finding->advice = error->advice;
        gt_add_finding(run, finding);
    }
}
