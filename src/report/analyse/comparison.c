#include "report/analyse/comparison.h"

#include "common/base/hash.h"
#include "report/analyse/blame/blame.h"
#include "report/analyse/clocks.h"
#include "report/analyse/stages.h"

#include <math.h>

const struct gt_cause_info gt_causes[GT_CAUSE_COUNT] = {
    [GT_CAUSE_WORK] = { "extra_work", "work", "work that did not shrink", GT_HOST_COMPUTE },
    [GT_CAUSE_IMBALANCE] = { "imbalance", "imbalance", "imbalance", GT_COMMUNICATION },
    [GT_CAUSE_COMMUNICATION] = { "communication", "comm", "communication", GT_COMMUNICATION },
    [GT_CAUSE_TRANSFER] = { "transfer", "transfer", "transfer", GT_TRANSFER },
    [GT_CAUSE_LAUNCH] = { "launch_overhead", "CUDA", "launch overhead", GT_CUDA_OVERHEAD },
    [GT_CAUSE_IO] = { "io", "MPI-IO", "MPI-IO", GT_IO },
    [GT_CAUSE_STARTUP] = { "startup", "start-up", "start-up", GT_STARTUP },
};

static const enum gt_cause cause_of_state[GT_STATE_COUNT] = {
    [GT_GPU_COMPUTE] = GT_CAUSE_WORK,
    [GT_HOST_COMPUTE] = GT_CAUSE_WORK,
    [GT_TRANSFER] = GT_CAUSE_TRANSFER,
    [GT_STARTUP] = GT_CAUSE_STARTUP,
    [GT_IO] = GT_CAUSE_IO,
    [GT_COMMUNICATION] = GT_CAUSE_COMMUNICATION,
    [GT_CUDA_OVERHEAD] = GT_CAUSE_LAUNCH,
};

typedef GT_VEC(uint32_t) phase_ids;
typedef GT_VEC(double) phase_times;

static double sum_of(const double *values, size_t count)
{
    double sum = 0;
    while (count)
        sum += values[--count];
    return sum;
}

double gt_compared_time(const struct gt_compared_phase *phase)
{
    return sum_of(phase->state_ns, GT_STATE_COUNT);
}

double gt_compared_loss(const struct gt_compared_phase *phase)
{
    return sum_of(phase->lost_ns, GT_CAUSE_COUNT);
}

static uint32_t merged_phase(struct gt_comparison *comparison, struct gt_map *known,
                             uint32_t parent, const struct gt_phase *phase)
{
    uint64_t key = gt_hash_pair((uint64_t)parent << 8 | phase->kind, (uintptr_t)phase->name);
    if (!gt_map_get(known, key)) {
        uint32_t *first_child = &comparison->phases.items[parent].first_child;
        struct gt_phase added = {
            .name = phase->name, .kind = phase->kind, .parent = parent, .next_sibling = *first_child
        };
        *first_child = (uint32_t)comparison->phases.count;
        gt_map_set(known, key, *first_child);
        gt_vec_add(&comparison->phases, added);
    }
    return (uint32_t)gt_map_get(known, key);
}

/* Gives the merged phase of each of the run's. Calls, kernels and copies go to their callers. */
static phase_ids merge_phases(struct gt_comparison *comparison, struct gt_map *known,
                              const struct gt_run *run)
{
    phase_ids ids = { 0 };
    gt_vec_resize(&ids, run->phases.count);
    for (size_t id = 1; id < ids.count; id++) {
        const struct gt_phase *phase = &run->phases.items[id];
        uint32_t parent = ids.items[phase->parent];
        ids.items[id] = phase->kind > GT_PHASE_FUNCTION
                            ? parent
                            : merged_phase(comparison, known, parent, phase);
    }
    return ids;
}

static void add_time(struct gt_compared_phase *phase, enum gt_state state, double ns)
{
    phase->state_ns[state] += ns;
    phase->spent_ns[cause_of_state[state]] += ns;
}

static void add_wait(struct gt_compared_phase *phase, double ns)
{
    phase->spent_ns[GT_CAUSE_COMMUNICATION] -= ns;
    phase->spent_ns[GT_CAUSE_IMBALANCE] += ns;
}

/* A run lasts from its first rank's start to its last rank's end, so each has time left over. */
static void add_absence(struct gt_compared_run *compared, const struct gt_rank *rank, double weight)
{
    double before_ns = (double)gt_run_time(compared->run, rank, 0);
    double after_ns = compared->wall_ns - before_ns - (double)gt_wall_ns(rank);
    bool is_waiting = !gt_finalize_entry(rank);
    add_time(compared->phases.items, GT_STARTUP, weight * before_ns);
    add_time(compared->phases.items, is_waiting ? GT_COMMUNICATION : GT_STARTUP, weight * after_ns);
    add_wait(compared->phases.items, is_waiting ? weight * after_ns : 0);
}

/* Adds each phase's own time, and raises most to the time that the rank was busy there. */
static void add_rank(struct gt_compared_run *compared, const struct gt_rank *rank,
                     const phase_ids *ids, phase_times *most)
{
    double weight = 1 / (double)compared->run->ranks.count;
    phase_times busy = { 0 };
    gt_vec_resize(&busy, most->count);
    for (size_t path = 0; path < rank->paths.count; path++) {
        struct gt_times times = gt_path_times(rank, path);
        uint32_t id = ids->items[rank->paths.items[path].phase];
        for (int state = 0; state < GT_STATE_COUNT; state++)
            add_time(&compared->phases.items[id], state, weight * (double)times.state_ns[state]);
        add_wait(&compared->phases.items[id], weight * (double)times.wait_ns);
        busy.items[id] += (double)(gt_times_total(&times) - times.state_ns[GT_COMMUNICATION] -
                                   times.state_ns[GT_STARTUP]);
    }
    add_absence(compared, rank, weight);
    compared->queued_ns += weight * (double)gt_queued_ns(rank);
    for (size_t id = 0; id < busy.count; id++)
        most->items[id] = fmax(most->items[id], busy.items[id]);
    gt_vec_release(&busy);
}

/*
 * The place to mend is where the busiest rank falls behind, not the call in which the others wait
 * for it. Waiting that uneven totals cannot explain stays where it happened.
 */
static void blame_waiting(struct gt_compared_run *compared, phase_times *excess)
{
    double waited_ns = 0;
    for (size_t id = 0; id < excess->count; id++) {
        const struct gt_compared_phase *phase = &compared->phases.items[id];
        double mean_ns = gt_compared_time(phase) - phase->state_ns[GT_COMMUNICATION] -
                         phase->state_ns[GT_STARTUP];
        excess->items[id] = fmax(excess->items[id] - mean_ns, 0);
        waited_ns += phase->spent_ns[GT_CAUSE_IMBALANCE];
    }
    double excess_ns = sum_of(excess->items, excess->count);
    double moved_ns = fmin(waited_ns, excess_ns);
    for (size_t id = 0; id < excess->count && moved_ns > 0; id++) {
        double *imbalance_ns = &compared->phases.items[id].spent_ns[GT_CAUSE_IMBALANCE];
        *imbalance_ns += moved_ns * (excess->items[id] / excess_ns - *imbalance_ns / waited_ns);
    }
}

static void add_children(const struct gt_comparison *comparison, struct gt_compared_run *compared)
{
    for (size_t id = compared->phases.count - 1; id > 0; id--) {
        const struct gt_compared_phase *child = &compared->phases.items[id];
        struct gt_compared_phase *parent =
            &compared->phases.items[comparison->phases.items[id].parent];
        for (int state = 0; state < GT_STATE_COUNT; state++)
            parent->state_ns[state] += child->state_ns[state];
        for (int cause = 0; cause < GT_CAUSE_COUNT; cause++)
            parent->spent_ns[cause] += child->spent_ns[cause];
    }
}

static void add_run(struct gt_comparison *comparison, struct gt_map *known,
                    const struct gt_run *run)
{
    struct gt_compared_run compared = { .run = run,
                                        .ranks = run->ranks_expected,
                                        .wall_ns = (double)gt_max(run->to_ns, 1) };
    phase_ids ids = merge_phases(comparison, known, run);
    phase_times most = { 0 };
    gt_vec_resize(&most, comparison->phases.count);
    gt_vec_resize(&compared.phases, comparison->phases.count);
    GT_EACH (rank, &run->ranks)
        add_rank(&compared, rank, &ids, &most);
    blame_waiting(&compared, &most);
    add_children(comparison, &compared);
    gt_vec_add(&comparison->runs, compared);
    comparison->has_marks |= run->has_marks;
    gt_vec_release(&ids);
    gt_vec_release(&most);
}

static void find_losses(const struct gt_comparison *comparison, struct gt_compared_run *compared)
{
    const struct gt_compared_run *first = comparison->runs.items;
    double due =
        comparison->kind == GT_STRONG_SCALING ? (double)first->ranks / (double)compared->ranks : 1;
    compared->ideal_ns = due * first->wall_ns;
    compared->speedup = first->wall_ns / compared->wall_ns;
    compared->efficiency = compared->ideal_ns / compared->wall_ns;
    gt_vec_resize(&compared->phases, comparison->phases.count);
    for (size_t id = 0; id < compared->phases.count; id++)
        for (int cause = 0; cause < GT_CAUSE_COUNT; cause++)
            compared->phases.items[id].lost_ns[cause] =
                compared->phases.items[id].spent_ns[cause] -
                due * first->phases.items[id].spent_ns[cause];
}

/* Fits time = serial + parallel / ranks by least squares, for a problem of one size. */
static void find_serial_share(struct gt_comparison *comparison)
{
    double count = (double)comparison->runs.count;
    double mean_x = 0;
    double mean_y = 0;
    double mean_xx = 0;
    double mean_xy = 0;
    GT_EACH (run, &comparison->runs) {
        double x = (double)comparison->smallest->ranks / (double)run->ranks;
        double y = (run->wall_ns - run->phases.items[0].state_ns[GT_STARTUP]) *
                   (comparison->kind == GT_WEAK_SCALING ? x : 1);
        mean_x += x / count;
        mean_y += y / count;
        mean_xx += x * x / count;
        mean_xy += x * y / count;
    }
    double parallel = fmax((mean_xy - mean_x * mean_y) / (mean_xx - mean_x * mean_x), 0);
    double serial = fmax(mean_y - parallel * mean_x, 0);
    comparison->serial_share = serial > 0 ? serial / (serial + parallel) : 0;
    comparison->speedup_limit = serial > 0 ? 1 / comparison->serial_share : INFINITY;
}

static const char *program_of(const struct gt_run *run)
{
    return gt_text_of(run->ranks.items, run->ranks.items[0].data.process.program_text);
}

static void warn_of(struct gt_comparison *comparison, const struct gt_run *run, size_t number)
{
    const char *first_program = program_of(comparison->runs.items[0].run);
    size_t unfinished = 0;
    GT_EACH (rank, &run->ranks)
        unfinished += !rank->data.process.complete;
    if (!gt_same(program_of(run), first_program))
        gt_vec_add(&comparison->warnings,
                   gt_stringf("run %zu is of a different program: %s, not %s", number,
                              program_of(run), first_program));
    if (unfinished)
        gt_vec_add(&comparison->warnings,
                   gt_stringf("run %zu is incomplete: %s did not exit normally, so its time may be "
                              "too short",
                              number, gt_counted(unfinished, "rank")));
    if (run->ranks_traced < run->ranks_expected)
        gt_vec_add(&comparison->warnings,
                   gt_stringf("run %zu is incomplete: only %s of %s left files", number,
                              gt_grouped(run->ranks_traced),
                              gt_counted(run->ranks_expected, "rank")));
}

void gt_compare(struct gt_comparison *comparison, const struct gt_run *runs, size_t count,
                bool is_weak)
{
    struct gt_map known = { 0 };
    *comparison = (struct gt_comparison){ .serial_share = NAN, .speedup_limit = NAN };
    gt_vec_add(&comparison->phases, ((struct gt_phase){ .name = runs->phases.items[0].name }));
    for (size_t i = 0; i < count; i++) {
        add_run(comparison, &known, &runs[i]);
        warn_of(comparison, &runs[i], i + 1);
    }
    gt_map_release(&known);

    comparison->smallest = comparison->largest = comparison->runs.items;
    GT_EACH (run, &comparison->runs) {
        comparison->smallest =
            run->ranks < comparison->smallest->ranks ? run : comparison->smallest;
        comparison->largest = run->ranks >= comparison->largest->ranks ? run : comparison->largest;
    }
    comparison->kind = comparison->smallest->ranks == comparison->largest->ranks ? GT_BEFORE_AFTER
                       : is_weak                                                 ? GT_WEAK_SCALING
                                 : GT_STRONG_SCALING;
    GT_EACH (run, &comparison->runs)
        find_losses(comparison, run);
    if (comparison->kind != GT_BEFORE_AFTER)
        find_serial_share(comparison);
}

gt_outline gt_outline_losses(const struct gt_comparison *comparison,
                             const struct gt_compared_run *run, size_t max_rows)
{
    /* The outline chooses by time, so each phase's time here is how far off it is, either way. */
    const struct gt_request request = { 0 };
    struct gt_run weighed = { .request = &request };
    GT_VEC(struct gt_compared_phase) own = { 0 };
    gt_vec_copy(&weighed.phases, &comparison->phases);
    gt_vec_copy(&own, &run->phases);
    for (size_t id = own.count; id-- > 0;) {
        struct gt_phase *phase = &weighed.phases.items[id];
        for (int cause = 0; cause < GT_CAUSE_COUNT; cause++) {
            phase->times.state_ns[gt_causes[cause].colour] +=
                gt_whole(fabs(own.items[id].lost_ns[cause]));
            own.items[phase->parent].lost_ns[cause] -= run->phases.items[id].lost_ns[cause];
        }
        if (id)
            gt_times_add(&weighed.phases.items[phase->parent].times, &phase->times);
    }
    uint64_t least_ns = gt_times_total(&weighed.phases.items[0].times) / 100;
    GT_EACH (phase, &weighed.phases)
        if (gt_times_total(&phase->times) < least_ns)
            phase->times = (struct gt_times){ 0 };
    gt_outline outline = gt_outline_phases(&weighed, max_rows, false);
    gt_vec_release(&weighed.phases);
    gt_vec_release(&own);
    return outline;
}
