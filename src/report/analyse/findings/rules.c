/* The catalogue of findings. */
#include "report/analyse/findings/rules.h"

#include "report/analyse/stages.h"

/* In order of precedence: of two causes that explain the same seconds, the first takes them. */
static const struct {
    const char *id;
    void (*find)(struct gt_run *run);
} rules[] = {
    { "no-parallelism", gt_find_no_parallelism },
    { "gpu-shared", gt_find_gpu_shared },
    { "managed-memory", gt_find_managed_memory },
    { "repeated-transfer", gt_find_repeated_transfer },
    { "host-staging", gt_find_host_staging },
    { "small-transfers", gt_find_small_transfers },
    { "pageable-transfer", gt_find_pageable_transfer },
    { "transfer-bound", gt_find_transfer_bound },
    { "gpu-underfilled", gt_find_gpu_underfilled },
    { "launch-bound", gt_find_launch_bound },
    { "allocation-churn", gt_find_allocation_churn },
    { "jit-compile", gt_find_jit_compile },
    { "cores-shared", gt_find_cores_shared },
    { "serial-section", gt_find_serial_section },
    { "load-imbalance", gt_find_load_imbalance },
    { "late-sender", gt_find_late_sender },
    { "small-messages", gt_find_small_messages },
    { "collective-latency", gt_find_collective_latency },
    { "host-blocked", gt_find_host_blocked },
    { "host-bound", gt_find_host_bound },
    { "gpu-unused", gt_find_gpu_unused },
    { "cuda-error", gt_find_cuda_error },
    { "gpu-idle", gt_find_gpu_idle },
    { "unoptimised-build", gt_find_unoptimised_build },
    { "startup-bound", gt_find_startup_bound },
};

/* An insertion sort, so that equal costs stay in order of precedence. */
static void sort_by_cost(struct gt_run *run)
{
    struct gt_finding *all = run->findings.items;
    for (size_t next = 1; next < run->findings.count; next++) {
        struct gt_finding moved = all[next];
        size_t at = next;
        for (; at > 0 && all[at - 1].cost_ns < moved.cost_ns; at--)
            all[at] = all[at - 1];
        all[at] = moved;
    }
}

void gt_apply_rules(struct gt_run *run)
{
    for (size_t i = 0; i < GT_COUNT(rules); i++) {
        size_t first_new = run->findings.count;
        rules[i].find(run);
        for (size_t at = first_new; at < run->findings.count; at++)
            run->findings.items[at].id = rules[i].id;
    }
    sort_by_cost(run);
}
