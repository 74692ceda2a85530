/*
 * Estimates what tracing added to the run, from its counts and the cost of each thing counted.
 * Timing the tracer itself would cost as much again, and CUPTI's work cannot be seen from outside.
 */
#include "report/analyse/stages.h"

#include <string.h>

/* Measured by tests/bench/run.py; docs/performance.md has the method. */
static const uint64_t call_ns = 70;
static const uint64_t mark_ns = 60;
static const uint64_t sample_ns = 15 * GT_MICROSECOND;

static void add_path(struct gt_tracing_cost *cost, const struct gt_path *path,
                     const struct gt_path_totals *row)
{
    cost->ns += row->samples * sample_ns;
    if (gt_is_gpu_work(path) && !(path->detail & GT_WORK_MIGRATES))
        cost->gpu_ns += row->calls * GT_GPU_OPERATION_NS;
    else if (gt_is_call(path))
        cost->ns += row->calls * call_ns;
    else if (path->kind == GT_PATH_MARK)
        cost->ns += row->calls * mark_ns;
}

/* With a core to spare, the tracer's own threads take nothing from the program. */
static uint64_t helpers_ns(const struct gt_run *run, const struct gt_rank *rank)
{
    bool has_one_core = !strpbrk(gt_text_of(rank, rank->data.process.cores_text), ",-");
    return has_one_core && !run->is_window ? rank->data.process.tracer_cpu_ns : 0;
}

static struct gt_tracing_cost cost_in(const struct gt_run *run, const struct gt_rank *rank)
{
    struct gt_tracing_cost cost = { .ns = helpers_ns(run, rank) };
    uint64_t kernels_ns = 0;
    for (size_t id = 0; id < rank->paths.count; id++) {
        const struct gt_path_totals *row = &rank->data.totals.paths.items[id];
        add_path(&cost, gt_path_of(rank, id), row);
        kernels_ns += gt_path_of(rank, id)->state == GT_GPU_COMPUTE ? row->charged_ns : 0;
    }
    /* What the host does while a kernel runs delays nothing, and the program had a part too. */
    uint64_t most_ns = gt_excess(gt_wall_ns(rank), kernels_ns) / 10 * 9;
    cost.gpu_ns = gt_min(cost.gpu_ns, most_ns);
    cost.ns = gt_min(cost.ns + cost.gpu_ns, most_ns);
    cost.slowdown = cost.ns ? (double)cost.ns / (double)(gt_wall_ns(rank) - cost.ns) : 0;
    return cost;
}

void gt_estimate_tracing_cost(struct gt_run *run)
{
    GT_EACH (rank, &run->ranks)
        rank->tracing_cost = cost_in(run, rank);
    /* A rank that waits anyway loses nothing, however often it polls meanwhile. */
    run->tracing_cost = gt_slowest_rank(run)->tracing_cost;
}
