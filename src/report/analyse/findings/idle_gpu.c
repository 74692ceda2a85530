/* Host code that runs while the GPU has nothing to do. */
#include "common/base/hash.h"
#include "report/analyse/findings/rules.h"
#include "report/analyse/gpu.h"

#include <inttypes.h>

enum {
    HOTTEST_LINES = 3
};

/* Set-up that takes less than this is not worth porting, whatever its share. */
static const uint64_t long_setup_ns = GT_SECOND;

static bool uses_gpu(const struct gt_phase *phase)
{
    const uint64_t *ns = phase->times.state_ns;
    return ns[GT_GPU_COMPUTE] || ns[GT_TRANSFER] || ns[GT_CUDA_OVERHEAD];
}

/* The outermost phase around a path that leaves the GPU alone, else the path's own. */
static uint32_t host_phase(const struct gt_run *run, const struct gt_rank *rank, size_t path)
{
    uint32_t phase = gt_phase_around(run, rank, path);
    while (phase && !uses_gpu(&run->phases.items[run->phases.items[phase].parent]))
        phase = run->phases.items[phase].parent;
    return phase;
}

static uint64_t on_core_ns(const struct gt_run *run, const struct gt_rank *rank, size_t path)
{
    if (gt_path_of(rank, path)->state != GT_HOST_COMPUTE ||
        rank->paths.items[path].is_inside_cuda || !rank->tables[GT_TABLE_KERNELS].count ||
        !gt_is_selected(run, rank, path))
        return 0;
    /* Outside all phases, only samples can say what ran. */
    if (!path)
        return 0;
    const struct gt_path_totals *row = &rank->data.totals.paths.items[path];
    return gt_min(
        gt_unclaimed(rank, path),
        rank->paths.items[path].sampled_ns +
            gt_excess(row->charged_ns, row->blocked_ns + rank->paths.items[path].shared_out_ns));
}

static uint32_t busiest_host_phase(const struct gt_run *run, uint64_t *most_ns)
{
    struct gt_map sums = { 0 };
    uint32_t busiest = 0;
    GT_EACH (rank, &run->ranks) {
        for (size_t path = 0; path < rank->paths.count; path++) {
            uint64_t ns = on_core_ns(run, rank, path);
            if (!ns)
                continue;
            uint32_t phase = host_phase(run, rank, path);
            ns += gt_map_get(&sums, phase);
            gt_map_set(&sums, phase, ns);
            busiest = ns > *most_ns ? phase : busiest;
            *most_ns = gt_max(*most_ns, ns);
        }
    }
    gt_map_release(&sums);
    *most_ns /= run->ranks.count;
    return busiest;
}

/* Every program prepares and checks its data, so outside the kernels' span it takes more. */
static bool holds_gpu_up(const struct gt_run *run, uint64_t ns)
{
    uint64_t between_ns = 0;
    GT_EACH (rank, &run->ranks)
        between_ns += gt_times_between_kernels(rank).state_ns[GT_HOST_COMPUTE] / run->ranks.count;
    return (gt_min(ns, between_ns) >= gt_time_at_stake(run) / 10 &&
            gt_stands_out(run, gt_min(ns, between_ns))) ||
           (ns >= gt_time_at_stake(run) / 3 && ns >= long_setup_ns);
}

static const char *hottest_lines(const struct gt_run *run, const struct gt_finding *finding)
{
    struct gt_map blamed = { 0 };
    GT_EACH (blame, &finding->blamed) {
        const struct gt_place *place =
            &run->ranks.items[blame->rank].paths.items[blame->path].place;
        gt_map_set(&blamed, gt_hash_pair((uintptr_t)place->function, place->line), true);
    }
    uint64_t least_ns = gt_claimed(run, finding) / 20;
    const char *lines = "";
    size_t count = 0;
    GT_EACH (spot, &run->hot_spots)
        if (count < HOTTEST_LINES && spot->file && spot->lead_ns / run->ranks.count >= least_ns &&
            gt_map_get(&blamed, gt_hash_pair((uintptr_t)spot->function, spot->line)))
            lines = gt_stringf("%s%s %s:%" PRIu64, lines, count++ ? "," : ", most of all at",
                               gt_base_name(spot->file), spot->line);
    gt_map_release(&blamed);
    return lines;
}

void gt_find_host_bound(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    uint64_t ns = 0;
    uint32_t phase = run->tables[GT_TABLE_KERNELS].count ? busiest_host_phase(run, &ns) : 0;
    if (!ns || !holds_gpu_up(run, ns))
        return;
    GT_EACH (rank, &run->ranks)
        for (size_t path = 0; path < rank->paths.count; path++)
            if (on_core_ns(run, rank, path) && host_phase(run, rank, path) == phase)
                gt_claim(run, &finding, rank, path, on_core_ns(run, rank, path));
    const struct gt_blame *costliest = gt_place_at_costliest(run, &finding);
    const char *loop = gt_directive(&run->ranks.items[costliest->rank], costliest->path,
                                    gt_offload_of(run->ranks.items) == GT_OFFLOAD_OPENACC
                                        ? "parallel loop"
                                        : "teams distribute parallel");
    finding.text = gt_stringf("The GPU idles while the host runs %s%s.",
                              phase ? gt_phase_name(run, phase) : "the main program",
                              hottest_lines(run, &finding));
    finding.advice = gt_stringf("Move that work to the GPU%s, or do it while a kernel runs.",
                                loop ? gt_stringf(" with %s", loop) : "");
    gt_add_finding(run, &finding);
}
