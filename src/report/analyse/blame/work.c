/* A rank's work, as it can be compared with another's on a machine that may be busy. */
#include "report/analyse/blame/blame.h"

#include <math.h>

/* Time that a hypervisor takes looks like sleep, except that no tick finds the thread asleep. */
static bool may_be_stolen(const struct gt_rank *rank)
{
    const struct gt_usage *usage = &rank->data.usage;
    return usage->running_ns && !rank->data.sleeps.count &&
           gt_max(usage->read_bytes, usage->written_bytes) < GT_MIB &&
           usage->asleep_ns < gt_max(250 * GT_MILLISECOND, usage->running_ns / 10);
}

uint64_t gt_asleep_ns(const struct gt_rank *rank)
{
    const struct gt_usage *usage = &rank->data.usage;
    if (may_be_stolen(rank))
        return 0;
    return gt_min(rank->times.blocked_ns, usage->running_ns ? usage->asleep_ns : UINT64_MAX);
}

uint64_t gt_queued_ns(const struct gt_rank *rank)
{
    return gt_excess(rank->data.usage.queued_ns, rank->data.process.tracer_cpu_ns);
}

uint64_t gt_forced_wait_ns(const struct gt_run *run)
{
    uint64_t sum_ns = 0;
    uint64_t most_ns = 0;
    GT_EACH (rank, &run->ranks) {
        sum_ns += gt_queued_ns(rank);
        most_ns = gt_max(most_ns, gt_queued_ns(rank));
    }
    return sum_ns / run->ranks.count + most_ns;
}

const struct gt_sleep_row *gt_usual_sleep(const struct gt_run *run, const struct gt_rank *rank)
{
    const struct gt_sleep_row *usual = NULL;
    GT_EACH (sleep, &rank->data.sleeps)
        if (gt_is_selected(run, rank, sleep->path) && (!usual || sleep->count > usual->count))
            usual = sleep;
    return usual;
}

uint64_t gt_work_ns(const struct gt_rank *rank, const struct gt_times *times)
{
    uint64_t work_ns =
        gt_times_total(times) - times->state_ns[GT_COMMUNICATION] - times->state_ns[GT_STARTUP];
    if (!times->blocked_ns)
        return work_ns;
    double asleep_share = (double)gt_asleep_ns(rank) / (double)gt_max(rank->times.blocked_ns, 1);
    return gt_excess(work_ns, gt_whole((double)times->blocked_ns * (1 - asleep_share)));
}

uint64_t gt_finished_wait_ns(const struct gt_rank *rank, size_t path)
{
    const struct gt_path_result *result = &rank->paths.items[path];
    if (!result->wait_ns && !result->moved_ns)
        return 0;
    const struct gt_thread_row *lead = gt_lead_thread(rank);
    uint64_t open_ns = 0;
    if (lead && lead->open_call == path)
        open_ns = gt_excess(rank->window_from_ns + gt_wall_ns(rank), lead->open_since_ns);
    return gt_excess(gt_path_times(rank, path).wait_ns, open_ns);
}

static int compare_phase(const void *wanted, const void *figures)
{
    return GT_COMPARE(*(const uint32_t *)wanted, ((const struct gt_phase_figures *)figures)->phase);
}

const struct gt_times *gt_times_in(const struct gt_rank *rank, uint32_t phase)
{
    static const struct gt_times none;
    const struct gt_phase_figures *figures =
        rank->phases.count ? bsearch(&phase, rank->phases.items, rank->phases.count,
                                     sizeof *figures, compare_phase)
                           : NULL;
    return figures ? &figures->times : &none;
}

uint64_t gt_sampling_error(const struct gt_rank *rank, const struct gt_times *one,
                           const struct gt_times *other)
{
    /* The kernel's tick caps the rate, whatever was asked for. */
    double period_ns = (double)gt_max(rank->data.process.sample_period_ns, 4 * GT_MILLISECOND);
    return gt_whole(3 * sqrt((double)(one->sampled_ns + other->sampled_ns) * period_ns));
}

bool gt_is_within(const struct gt_run *run, uint32_t phase, uint32_t outer)
{
    while (phase > outer)
        phase = run->phases.items[phase].parent;
    return phase == outer;
}

static int ascending(const void *left, const void *right)
{
    return GT_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void gt_sort_ranks(gt_rank_numbers *ranks)
{
    gt_vec_sort(ranks, ascending);
    size_t kept = 0;
    GT_EACH (rank, ranks)
        if (!kept || *rank != ranks->items[kept - 1])
            ranks->items[kept++] = *rank;
    ranks->count = kept;
}

gt_rank_numbers gt_waiters_of(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    gt_rank_numbers waiters = { 0 };
    GT_EACH (wait, &cause->waits)
        if (wait->ns >= cause->typical.ns / 5)
            gt_vec_add(&waiters, run->ranks.items[wait->rank].data.process.rank);
    gt_sort_ranks(&waiters);
    return waiters;
}
