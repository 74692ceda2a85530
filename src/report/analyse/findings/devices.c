/* How ranks and GPUs are paired: shared, idle, never used, or failing. */
#include "report/analyse/findings/rules.h"
#include "report/analyse/gpu.h"

#include "common/base/hash.h"

#include <inttypes.h>

enum {
    MAX_ERRORS = 3
};

/* The ranks that ran kernels on one GPU. */
struct tenancy {
    uint64_t ranks;
    uint64_t compute_ns;
    uint64_t span_ns; /* the longest from a rank's first kernel to its last */
};

struct node {
    uint64_t visible;
    uint64_t given; /* by Slurm's word */
    uint64_t used;
    uint64_t ranks;
};

struct census {
    GT_VEC(struct tenancy) gpus;
    GT_VEC(struct node) nodes;
    struct gt_map gpu_numbers;
    struct gt_map node_numbers;
};

static struct tenancy *tenancy_of(struct census *census, const struct gt_rank *rank,
                                  const struct gt_device *device, bool *is_new)
{
    uint64_t key = gt_hash_text(gt_text_of(rank, device->uuid_text), 0);
    *is_new = !gt_map_get(&census->gpu_numbers, key);
    if (*is_new && gt_vec_resize(&census->gpus, census->gpus.count + 1))
        gt_map_set(&census->gpu_numbers, key, census->gpus.count);
    return &census->gpus.items[gt_map_get(&census->gpu_numbers, key) - 1];
}

static struct node *node_of(struct census *census, const struct gt_rank *rank)
{
    uint64_t key = gt_hash_text(gt_text_of(rank, rank->data.process.host_text), 0);
    if (!gt_map_get(&census->node_numbers, key) &&
        gt_vec_resize(&census->nodes, census->nodes.count + 1))
        gt_map_set(&census->node_numbers, key, census->nodes.count);
    return &census->nodes.items[gt_map_get(&census->node_numbers, key) - 1];
}

static void count_rank(struct census *census, const struct gt_run *run, const struct gt_rank *rank)
{
    bool is_new;
    struct node *node = node_of(census, rank);
    node->ranks++;
    node->given = gt_max(node->given, rank->data.cuda.job_gpus);
    GT_EACH (device, &rank->data.visible_devices) {
        tenancy_of(census, rank, device, &is_new);
        node->visible += is_new;
    }
    GT_EACH (device, &rank->data.devices) {
        uint64_t compute_ns = gt_device_load(run, rank, device).compute_ns;
        struct tenancy *gpu = tenancy_of(census, rank, device, &is_new);
        if (!compute_ns)
            continue;
        struct gt_times between = gt_times_between_kernels(rank);
        node->used += !gpu->ranks++;
        gpu->compute_ns += compute_ns;
        gpu->span_ns = gt_max(gpu->span_ns, gt_times_total(&between));
    }
}

static struct census take_census(const struct gt_run *run)
{
    struct census census = { 0 };
    GT_EACH (rank, &run->ranks)
        count_rank(&census, run, rank);
    return census;
}

static void release_census(struct census *census)
{
    gt_vec_release(&census->gpus);
    gt_vec_release(&census->nodes);
    gt_map_release(&census->gpu_numbers);
    gt_map_release(&census->node_numbers);
}

static uint64_t unused_gpus(const struct node *node)
{
    return gt_excess(gt_max(node->visible, node->given), node->used);
}

/*
 * A GPU runs one process at a time. A rank waits for its turn in CUDA calls and inside its own
 * kernels, and then in MPI for the ranks whose turn comes later.
 */
static void claim_turns(struct gt_run *run, struct gt_finding *finding, const struct gt_rank *rank,
                        const struct tenancy *gpu)
{
    uint64_t own_ns = rank->times.state_ns[GT_GPU_COMPUTE];
    double preempted = (double)gt_excess(gpu->compute_ns, gpu->span_ns) / (double)gpu->compute_ns;
    uint64_t queued_ns = 0;
    for (size_t id = 0; id < rank->paths.count; id++) {
        const struct gt_path *path = gt_path_of(rank, id);
        bool is_call = path->kind == GT_PATH_CUDA_CALL && path->state != GT_STARTUP;
        if (path->kind == GT_PATH_KERNEL)
            gt_claim(run, finding, rank, id,
                     (uint64_t)(preempted * (double)gt_unclaimed(rank, id)));
        else if (is_call && path->detail >= GT_ROLE_LAUNCH)
            queued_ns += gt_claim(run, finding, rank, id, UINT64_MAX);
    }
    double others_ns = (double)(gt_excess(gpu->compute_ns, own_ns) + queued_ns);
    double explained = others_ns / (double)gt_max(rank->times.wait_ns, 1);
    for (size_t id = 0; id < rank->paths.count; id++)
        gt_claim_wait(run, finding, rank, id,
                      explained >= 1 ? UINT64_MAX
                                     : (uint64_t)(explained * (double)gt_unclaimed_wait(rank, id)));
    gt_accuse(finding, rank);
}

static const char *choose_device(const struct gt_rank *rank)
{
    static const char *const calls[] = { [GT_OFFLOAD_CUDA] = "cudaSetDevice",
                                         [GT_OFFLOAD_OPENACC] = "acc_set_device_num",
                                         [GT_OFFLOAD_OPENMP] = "omp_set_default_device" };
    return gt_stringf(
        "Give each rank its own: call %s with its rank on the node, or use srun --gpus-per-task=1.",
        calls[gt_offload_of(rank)]);
}

void gt_find_gpu_shared(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct census census = take_census(run);
    const struct gt_rank *crowded = NULL;
    uint64_t most = 1;
    bool is_new;
    GT_EACH (rank, &run->ranks) {
        GT_EACH (device, &rank->data.devices) {
            const struct tenancy *gpu = tenancy_of(&census, rank, device, &is_new);
            if (gpu->ranks < 2 || !gt_device_load(run, rank, device).compute_ns)
                continue;
            claim_turns(run, &finding, rank, gpu);
            crowded = gpu->ranks > most ? rank : crowded;
            most = gt_max(most, gpu->ranks);
            break;
        }
    }
    if (crowded) {
        uint64_t unused = unused_gpus(node_of(&census, crowded));
        finding.text = gt_stringf(
            "%s take turns on one GPU%s.", gt_counted(most, "rank"),
            unused ? gt_stringf(", with %s of their node unused", gt_counted(unused, "GPU")) : "");
        finding.advice = unused ? choose_device(crowded)
                                : "Run one rank for each GPU, or start MPS "
                                  "(nvidia-cuda-mps-control -d) so that they run side by side.";
        gt_add_finding(run, &finding);
    }
    release_census(&census);
}

static bool sees_whole_run(const struct gt_run *run)
{
    return !run->is_window && !run->request->phase;
}

void gt_find_gpu_idle(struct gt_run *run)
{
    struct gt_finding finding = { .is_note = true };
    struct census census = take_census(run);
    uint64_t unused = 0;
    uint64_t used = 0;
    bool lacks_ranks = false;
    GT_EACH (node, &census.nodes) {
        unused += unused_gpus(node);
        used += node->used;
        lacks_ranks |= unused_gpus(node) && node->ranks < node->used + unused_gpus(node);
    }
    if (used && unused && sees_whole_run(run) && run->ranks.count == run->ranks_expected) {
        GT_EACH (rank, &run->ranks)
            if (unused_gpus(node_of(&census, rank)))
                gt_accuse(&finding, rank);
        finding.text = gt_stringf("No rank ran a kernel on %s of the job's %s.", gt_grouped(unused),
                                  gt_counted(used + unused, "GPU"));
        finding.advice = lacks_ranks ? "Run one rank for each GPU, or ask for fewer."
                                     : choose_device(run->ranks.items);
        gt_add_finding(run, &finding);
    }
    release_census(&census);
}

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
        if (!sees_whole_run(run) || !has_fallen_back(rank) ||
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
