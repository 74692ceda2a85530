/* Kernels that are too narrow, too short or not built for this GPU, and allocation in a loop. */
#include "report/analyse/findings/rules.h"
#include "report/analyse/gpu.h"
#include "report/analyse/kernel_names.h"

#include <inttypes.h>

enum {
    MANY_LAUNCHES = 100,
    MANY_ALLOCATIONS = 5,
};

/* A shorter kernel is mostly latency, which more blocks do not cure. */
static const uint64_t costly_kernel_ns = 50 * GT_MICROSECOND;
/* A longer launch or synchronisation was waiting for the GPU. */
static const uint64_t longest_call_ns = 50 * GT_MICROSECOND;

static const struct gt_path_totals *row_of(const struct gt_rank *rank, size_t path)
{
    return &rank->data.totals.paths.items[path];
}

static uint64_t mean_ns(const struct gt_path_totals *row)
{
    return row->elapsed_ns / gt_max(row->calls, 1);
}

/* Narrow kernels on several streams fill a GPU together. */
static double kernels_at_once(const struct gt_rank *rank, uint64_t device)
{
    uint64_t elapsed_ns = 0;
    GT_EACH (work, &rank->data.totals.work)
        elapsed_ns += work->grid && work->device == device ? work->elapsed_ns : 0;
    double ratio = (double)elapsed_ns / (double)gt_max(rank->times.state_ns[GT_GPU_COMPUTE], 1);
    return ratio > 1 ? ratio : 1;
}

static uint64_t unused_ns(const struct gt_rank *rank, const struct gt_work_totals *work,
                          const struct gt_device *device, double at_once)
{
    const struct gt_path_totals *row = row_of(rank, work->path);
    struct gt_kernel_shape shape = gt_shape_in(work);
    double used =
        at_once * (double)gt_volume(shape.grid) / (double)gt_max(device->multiprocessors, 1);
    if (!work->grid || work->device != device->ordinal || used > 0.5 || !row->elapsed_ns ||
        work->elapsed_ns < work->calls * costly_kernel_ns ||
        gt_path_of(rank, work->path)->state != GT_GPU_COMPUTE)
        return 0;
    return (uint64_t)((1 - used) * (double)row->charged_ns * (double)work->elapsed_ns /
                      (double)row->elapsed_ns);
}

struct narrow_kernel {
    const struct gt_rank *rank;
    const struct gt_work_totals *work;
    uint64_t multiprocessors;
    uint64_t ns;
};

static void describe_narrow_kernel(struct gt_run *run, struct gt_finding *finding,
                                   const struct narrow_kernel *worst)
{
    struct gt_kernel_shape shape = gt_shape_in(worst->work);
    size_t path = worst->work->path;
    gt_place_finding(run, finding, worst->rank, path);
    finding->text =
        gt_stringf("Kernel %s%s runs %s of %s on a GPU with %" PRIu64 " multiprocessors.",
                   gt_spell_kernel(gt_text_of(worst->rank, gt_path_of(worst->rank, path)->name)),
                   gt_at(run, worst->rank, path), gt_counted(gt_volume(shape.grid), "block"),
                   gt_counted(gt_volume(shape.block), "thread"), worst->multiprocessors);
    const char *loop = gt_directive(worst->rank, path,
                                    gt_offload_of(worst->rank) == GT_OFFLOAD_OPENACC
                                        ? "parallel loop gang vector"
                                        : "teams distribute parallel");
    finding->advice = loop ? gt_stringf("Spread the outer loops with %s and collapse.", loop)
                           : gt_stringf("Launch at least %s, with less work for each thread.",
                                        gt_counted(4 * worst->multiprocessors, "block"));
}

void gt_find_gpu_underfilled(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct narrow_kernel worst = { 0 };
    GT_EACH (rank, &run->ranks) {
        GT_EACH (device, &rank->data.devices) {
            double at_once = kernels_at_once(rank, device->ordinal);
            GT_EACH (work, &rank->data.totals.work) {
                uint64_t ns = gt_claim(run, &finding, rank, work->path,
                                       unused_ns(rank, work, device, at_once));
                if (ns > worst.ns)
                    worst = (struct narrow_kernel){ rank, work, device->multiprocessors, ns };
            }
        }
    }
    if (!worst.ns)
        return;
    describe_narrow_kernel(run, &finding, &worst);
    gt_add_finding(run, &finding);
}

struct launches {
    uint64_t calls;
    uint64_t call_ns;
    uint64_t kernel_ns;
    uint64_t synchronisations;
};

static bool is_quick_call(const struct gt_rank *rank, size_t id, enum gt_role first,
                          enum gt_role last)
{
    const struct gt_path *path = gt_path_of(rank, id);
    return path->kind == GT_PATH_CUDA_CALL && path->state == GT_CUDA_OVERHEAD &&
           path->detail >= first && path->detail <= last && row_of(rank, id)->calls &&
           mean_ns(row_of(rank, id)) < longest_call_ns;
}

static struct launches claim_short_launches(struct gt_run *run, struct gt_finding *finding,
                                            const struct gt_rank *rank)
{
    struct launches sum = { 0 };
    for (size_t id = 0; id < rank->paths.count; id++) {
        size_t call = gt_path_of(rank, id)->parent;
        const struct gt_path_totals *row = row_of(rank, id);
        if (gt_path_of(rank, id)->kind != GT_PATH_KERNEL || !row->calls ||
            !gt_is_selected(run, rank, id) || row->calls > row_of(rank, call)->calls ||
            !is_quick_call(rank, call, GT_ROLE_LAUNCH, GT_ROLE_LAUNCH) ||
            mean_ns(row) > mean_ns(row_of(rank, call)))
            continue;
        double share = (double)row->calls / (double)row_of(rank, call)->calls;
        gt_claim(run, finding, rank, call,
                 (uint64_t)(share * (double)row_of(rank, call)->charged_ns));
        sum = (struct launches){ sum.calls + row->calls,
                                 sum.call_ns + row->calls * mean_ns(row_of(rank, call)),
                                 sum.kernel_ns + row->elapsed_ns, 0 };
    }
    return sum;
}

/* A quick synchronisation waits out the latency of a launch. The runtime adds to each call. */
static void claim_surroundings(struct gt_run *run, struct gt_finding *finding,
                               const struct gt_rank *rank, struct launches *sum)
{
    uint64_t calls = 0;
    for (size_t id = 0; id < rank->paths.count; id++)
        if (is_quick_call(rank, id, GT_ROLE_SYNC_STREAM, GT_ROLE_SYNC_EVENT) &&
            gt_claim(run, finding, rank, id, UINT64_MAX))
            sum->synchronisations += row_of(rank, id)->calls;
    GT_EACH (row, &rank->tables[GT_TABLE_CUDA])
        calls += row->calls;
    double share = (double)(sum->calls + sum->synchronisations) / (double)gt_max(calls, 1);
    for (size_t id = 0; id < rank->paths.count; id++)
        if (rank->paths.items[id].is_inside_cuda)
            gt_claim(run, finding, rank, id,
                     (uint64_t)(share * (double)rank->paths.items[id].sampled_ns));
}

static const char *launch_advice(const struct gt_rank *rank, bool synchronises)
{
    if (gt_offload_of(rank) != GT_OFFLOAD_CUDA)
        return gt_stringf("Fuse the loops, or add %s to their directives and wait once.",
                          gt_offload_of(rank) == GT_OFFLOAD_OPENACC ? "async" : "nowait");
    return gt_stringf("%s kernels, or replay them as a CUDA graph.",
                      synchronises ? "Synchronise less often, fuse" : "Fuse");
}

void gt_find_launch_bound(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct launches most = { 0 };
    const struct gt_rank *busiest = NULL;
    GT_EACH (rank, &run->ranks) {
        struct launches sum = claim_short_launches(run, &finding, rank);
        if (sum.calls >= MANY_LAUNCHES)
            claim_surroundings(run, &finding, rank, &sum);
        if (sum.calls >= gt_max(most.calls, MANY_LAUNCHES)) {
            most = sum;
            busiest = rank;
        }
    }
    const struct gt_blame *costliest = gt_place_at_costliest(run, &finding);
    if (!busiest || !costliest) {
        gt_drop_finding(run, &finding);
        return;
    }
    bool synchronises = most.synchronisations > most.calls / 10;
    finding.text = gt_stringf(
        "%s run for %s each, and take %s to launch%s.%s", gt_counted(most.calls, "kernel"),
        gt_duration(most.kernel_ns / most.calls), gt_duration(most.call_ns / most.calls),
        gt_at(run, &run->ranks.items[costliest->rank], costliest->path),
        gt_tracing_share(run, &finding, most.calls * GT_GPU_OPERATION_NS));
    finding.advice = launch_advice(busiest, synchronises);
    gt_add_finding(run, &finding);
}

static uint64_t claim_churn(struct gt_run *run, struct gt_finding *finding,
                            const struct gt_rank *rank)
{
    uint64_t allocations = 0;
    GT_EACH (row, &rank->data.totals.remarks) {
        if (row->remark == GT_REMARK_REALLOCATION && row->count >= MANY_ALLOCATIONS &&
            gt_claim(run, finding, rank, row->path, UINT64_MAX))
            allocations += row_of(rank, row->path)->calls;
    }
    for (size_t id = 0; allocations && id < rank->paths.count; id++) {
        const struct gt_path *path = gt_path_of(rank, id);
        if (path->kind == GT_PATH_CUDA_CALL && row_of(rank, id)->calls >= MANY_ALLOCATIONS &&
            gt_matches(gt_text_of(rank, path->name),
                       "cuMemFree* cuMemHostUnregister cuMemRelease cuMemUnmap"))
            gt_claim(run, finding, rank, id, UINT64_MAX);
    }
    return allocations;
}

void gt_find_allocation_churn(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    uint64_t most = 0;
    GT_EACH (rank, &run->ranks)
        most = gt_max(most, claim_churn(run, &finding, rank));
    const struct gt_blame *costliest = gt_place_at_costliest(run, &finding);
    if (!costliest)
        return;
    const struct gt_rank *rank = &run->ranks.items[costliest->rank];
    const char *region = gt_directive(rank, costliest->path, "enter data");
    finding.text = gt_stringf("Memory is allocated and freed again %s%s.", gt_counted(most, "time"),
                              gt_at(run, rank, costliest->path));
    finding.advice = region ? gt_stringf("Create the arrays once, with %s before the loop.", region)
                            : "Allocate once, before the loop, or take temporaries from a pool "
                              "that keeps its memory.";
    gt_add_finding(run, &finding);
}

/* The calls that loaded code share the time that the driver spent compiling. */
static void claim_compilation(struct gt_run *run, struct gt_finding *finding,
                              const struct gt_rank *rank)
{
    uint64_t left_ns = gt_sum_remarks(rank, GT_REMARK_JIT).elapsed_ns;
    while (left_ns) {
        size_t longest = 0;
        uint64_t most_ns = 0;
        for (size_t id = 0; id < rank->paths.count; id++) {
            const struct gt_path *path = gt_path_of(rank, id);
            if (path->kind == GT_PATH_CUDA_CALL && path->state == GT_STARTUP &&
                gt_loads_code(rank, path) && gt_unclaimed(rank, id) > most_ns) {
                most_ns = gt_unclaimed(rank, id);
                longest = id;
            }
        }
        uint64_t claimed_ns = gt_claim(run, finding, rank, longest, gt_min(left_ns, most_ns));
        left_ns = claimed_ns > left_ns / 100 ? left_ns - claimed_ns : 0;
    }
}

static const struct gt_device_code *code_that_lacks(const struct gt_rank *rank, uint64_t capability)
{
    GT_EACH (code, &rank->data.device_code) {
        bool has_match = !code->architectures_text;
        /* Code runs on later GPUs of its own generation. */
        for (uint64_t older = capability - capability % 10; older <= capability; older++)
            has_match |= gt_matches(gt_stringf("sm_%" PRIu64, older),
                                    gt_text_of(rank, code->architectures_text));
        if (!has_match)
            return code;
    }
    return NULL;
}

void gt_find_jit_compile(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    GT_EACH (rank, &run->ranks)
        claim_compilation(run, &finding, rank);
    const struct gt_blame *costliest = gt_place_at_costliest(run, &finding);
    if (!costliest)
        return;
    const struct gt_rank *rank = &run->ranks.items[costliest->rank];
    uint64_t capability =
        rank->data.devices.count ? rank->data.devices.items[0].capability % 1000 : 0;
    const struct gt_device_code *code = code_that_lacks(rank, capability);
    finding.text = gt_stringf(
        "The driver compiles PTX%s, because %s no code for this GPU (sm_%" PRIu64 ")%s.",
        gt_at(run, rank, costliest->path),
        code ? gt_stringf("%s has", gt_text_of(rank, code->file_text)) : "it is given", capability,
        code ? gt_stringf(", only %s", gt_text_of(rank, code->architectures_text)) : "");
    finding.advice =
        code && code->offload == GT_OFFLOAD_CUDA
            ? gt_stringf("Rebuild with -arch=sm_%" PRIu64 " (NVHPC: -gpu=cc%" PRIu64 ").",
                         capability, capability)
            : "Keep the result for later runs: set CUDA_CACHE_PATH to a lasting folder.";
    gt_add_finding(run, &finding);
}
