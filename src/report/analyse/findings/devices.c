/* How ranks and GPUs are paired: shared or idle. */
#include "report/analyse/findings/rules.h"
#include "report/analyse/gpu.h"

#include "common/base/hash.h"

/* The ranks that ran kernels on one GPU. */
struct tenancy {
    uint64_t ranks;
    uint64_t compute_ns;
    uint64_t span_ns; /* the longest over which a rank's kernels ran */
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

/* Otherwise a GPU may be in use out of sight. */
static bool sees_all_ranks(const struct gt_run *run)
{
    return gt_sees_whole_run(run) && run->ranks.count == run->ranks_expected;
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
        uint64_t unused = sees_all_ranks(run) ? unused_gpus(node_of(&census, crowded)) : 0;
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
    if (used && unused && sees_all_ranks(run)) {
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
