/* Small questions about the model. */
#include "report/analyse/run.h"

#include <string.h>

const struct gt_state_info gt_states[GT_STATE_COUNT] = {
    [GT_GPU_COMPUTE] = { "gpu_compute", "GPU", 'G', GT_HEADLINE_COMPUTE },
    [GT_TRANSFER] = { "transfer", "transfer", 'T', GT_HEADLINE_TRANSFER },
    [GT_STARTUP] = { "startup", "start-up", '.', GT_HEADLINE_OTHER },
    [GT_IO] = { "io", "MPI-IO", 'i', GT_HEADLINE_OTHER },
    [GT_COMMUNICATION] = { "communication", "communication", 'c', GT_HEADLINE_COMMUNICATION },
    [GT_CUDA_OVERHEAD] = { "cuda_overhead", "CUDA calls", 'o', GT_HEADLINE_OTHER },
    [GT_HOST_COMPUTE] = { "host_compute", "host", 'h', GT_HEADLINE_COMPUTE },
};

void gt_times_add(struct gt_times *sum, const struct gt_times *part)
{
    for (int state = 0; state < GT_STATE_COUNT; state++)
        sum->state_ns[state] += part->state_ns[state];
    sum->wait_ns += part->wait_ns;
    sum->blocked_ns += part->blocked_ns;
    sum->sampled_ns += part->sampled_ns;
}

uint64_t gt_times_total(const struct gt_times *times)
{
    uint64_t total = 0;
    for (int state = 0; state < GT_STATE_COUNT; state++)
        total += times->state_ns[state];
    return total;
}

uint64_t gt_times_headline(const struct gt_times *times, enum gt_headline headline)
{
    uint64_t total = 0;
    for (int state = 0; state < GT_STATE_COUNT; state++)
        if (gt_states[state].headline == headline)
            total += times->state_ns[state];
    return total;
}

bool gt_is_requested_phase(const struct gt_run *run, const char *name)
{
    return run->request->phase && gt_is_phase_named(name, run->request->phase);
}

bool gt_is_phase_named(const char *name, const char *wanted)
{
    if (gt_same(name, wanted))
        return true;
    if (gt_ends_with(wanted, "()"))
        wanted = gt_substring(wanted, strlen(wanted) - strlen("()"));
    return gt_same(name, wanted) || gt_ends_with(name, gt_stringf("::%s", wanted));
}

const struct gt_thread_row *gt_lead_thread(const struct gt_rank *rank)
{
    GT_EACH (thread, &rank->data.threads)
        if (thread->index == rank->data.totals.overall.lead_thread)
            return thread;
    return NULL;
}

const char *gt_last_call(const struct gt_rank *rank)
{
    const struct gt_thread_row *lead = gt_lead_thread(rank);
    return lead && lead->open_call ? gt_text_of(rank, gt_path_of(rank, lead->open_call)->name)
                                   : NULL;
}

uint64_t gt_finalize_entry(const struct gt_rank *rank)
{
    GT_EACH (thread, &rank->data.threads) {
        const struct gt_path *call = gt_path_of(rank, thread->open_call);
        if (call->kind == GT_PATH_MPI_CALL && call->detail == GT_ROLE_FINALIZE)
            return gt_excess(thread->open_since_ns, rank->window_from_ns);
    }
    return rank->data.totals.overall.finalize_start_ns;
}

static uint64_t working_ns(const struct gt_rank *rank)
{
    const struct gt_times *times = &rank->times;
    return gt_times_total(times) - times->state_ns[GT_COMMUNICATION] - times->state_ns[GT_STARTUP];
}

const struct gt_rank *gt_slowest_rank(const struct gt_run *run)
{
    const struct gt_rank *slowest = run->ranks.items;
    GT_EACH (rank, &run->ranks)
        if (working_ns(rank) > working_ns(slowest))
            slowest = rank;
    return slowest;
}

double gt_busy_threads(const struct gt_rank *rank)
{
    uint64_t busy_ns = gt_excess(rank->data.process.cpu_ns, rank->idle_worker_ns);
    return (double)busy_ns / (double)gt_max(gt_wall_ns(rank), 1);
}

uint64_t gt_call_count(const struct gt_rank *rank)
{
    uint64_t calls = 0;
    for (size_t id = 0; id < rank->paths.count; id++)
        if (gt_is_call(gt_path_of(rank, id)))
            calls += rank->data.totals.paths.items[id].calls;
    return calls;
}

static int compare_rank(const void *wanted, const void *rank)
{
    return GT_COMPARE(*(const uint64_t *)wanted, ((const struct gt_rank *)rank)->data.process.rank);
}

const struct gt_rank *gt_rank_numbered(const struct gt_run *run, uint64_t number)
{
    return bsearch(&number, run->ranks.items, run->ranks.count, sizeof(struct gt_rank),
                   compare_rank);
}
