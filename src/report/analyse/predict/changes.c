#include "report/analyse/predict/changes.h"

#include "report/analyse/findings/rule.h"
#include "report/analyse/stages.h"

#include <math.h>
#include <string.h>

/* A rank with less than this share of the mean takes no part in a phase: it only waits for it. */
static const double least_part = 0.05;

struct change {
    struct gt_simulation *simulation;
    const struct gt_run *run;
    int scenario;
};

typedef GT_VEC(bool) phase_set;
typedef GT_VEC(uint32_t) phase_groups;

static float *factor_of(const struct change *change, size_t rank, size_t path)
{
    return &change->simulation->plans.items[rank][path].factors[change->scenario];
}

uint64_t gt_work_in(const struct gt_rank *rank, size_t path)
{
    if (gt_is_gpu_work(gt_path_of(rank, path)))
        return rank->data.totals.paths.items[path].elapsed_ns;
    struct gt_times times = gt_path_times(rank, path);
    return gt_times_total(&times) - times.wait_ns;
}

static double not_at_all(const struct gt_rank *rank, size_t path)
{
    (void)rank;
    (void)path;
    return 0;
}

/*
 * With the data kept on the GPU, only one round of copies is left. A place may copy several arrays
 * in a round, but there are no more rounds than launches of a kernel.
 */
static double only_once(const struct gt_rank *rank, size_t path)
{
    uint64_t launches = 1;
    GT_EACH (kernel, &rank->tables[GT_TABLE_KERNELS])
        launches = gt_max(launches, kernel->calls);
    return 1 / (double)gt_max(gt_min(rank->data.totals.paths.items[path].calls, launches), 1);
}

/* In bytes a nanosecond: the rank's own from pinned memory, or else that of the GPU's PCIe. */
static double pinned_rate(const struct gt_rank *rank)
{
    uint64_t bytes = 0;
    uint64_t ns = 0;
    for (size_t id = 0; id < rank->paths.count; id++) {
        const struct gt_path *path = gt_path_of(rank, id);
        const struct gt_path_totals *row = &rank->data.totals.paths.items[id];
        if (path->kind == GT_PATH_COPY && gt_matches(gt_text_of(rank, path->name), "HtoD DtoH") &&
            !(path->detail & (GT_WORK_PAGEABLE | GT_WORK_MIGRATES)) &&
            row->bytes_sent > row->calls * GT_MIB) {
            bytes += row->bytes_sent;
            ns += row->elapsed_ns;
        }
    }
    uint64_t capability = rank->data.devices.count ? rank->data.devices.items[0].capability : 0;
    if (ns)
        return (double)bytes / (double)ns;
    return capability >= 90 ? 50 : capability >= 80 ? 25 : 12;
}

/* Staging happens in the copy's call, whose time is shared among its copies by their bytes. */
static double from_pinned_memory(const struct gt_rank *rank, size_t path)
{
    const struct gt_path_totals *rows = rank->data.totals.paths.items;
    size_t call = gt_path_of(rank, path)->parent;
    uint64_t call_bytes = 1;
    for (size_t id = call + 1; id < rank->paths.count; id++)
        call_bytes += gt_path_of(rank, id)->parent == call ? rows[id].bytes_sent : 0;
    double bytes = (double)rows[path].bytes_sent;
    double staging_ns = gt_is_call(gt_path_of(rank, call))
                            ? (double)rows[call].charged_ns * bytes / (double)call_bytes
                            : 0;
    return fmin(bytes / pinned_rate(rank) / ((double)rows[path].elapsed_ns + staging_ns + 1), 1);
}

static void scale_copies(const struct change *change, const struct gt_finding *finding,
                         double (*factor)(const struct gt_rank *rank, size_t path))
{
    GT_EACH (blame, &finding->blamed) {
        const struct gt_rank *rank = &change->run->ranks.items[blame->rank];
        if (gt_path_of(rank, blame->path)->kind == GT_PATH_COPY)
            *factor_of(change, blame->rank, blame->path) = (float)factor(rank, blame->path);
    }
}

static bool is_claimed_by(const struct gt_finding *finding, const struct gt_blame *wait)
{
    GT_EACH (blame, &finding->blamed)
        if (blame->rank == wait->rank && blame->path == wait->path)
            return true;
    return false;
}

/* Waits at one call may have several causes, of which a serial section has taken its own. */
static bool belongs_to(const struct gt_run *run, const struct gt_finding *finding,
                       const struct gt_wait_cause *cause)
{
    bool is_serial =
        cause->lateness == GT_LATE_FROM_LONE_WORK && gt_finding_named(run, "serial-section");
    return is_serial == gt_same(finding->id, "serial-section") &&
           cause->ns >= finding->cost_ns * run->ranks.count / 50 &&
           is_claimed_by(finding, &cause->typical);
}

/* Ranks that meet inside a phase are not evened out by scaling the whole of it. */
static bool is_one_stretch_of_work(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    return (cause->lateness == GT_LATE_FROM_MORE_WORK ||
            cause->lateness == GT_LATE_FROM_LONE_WORK) &&
           run->phases.items[cause->phase].times.wait_ns < cause->ns / 10;
}

/* 0 for work that is not to be shared out. */
static uint32_t group_of(const struct gt_rank *rank, size_t path, const phase_groups *groups)
{
    uint64_t state = gt_path_of(rank, path)->state;
    return state == GT_COMMUNICATION || state == GT_STARTUP
               ? 0
               : groups->items[rank->paths.items[path].phase];
}

static void add_group_times(const struct gt_rank *rank, const phase_groups *groups, double *sums)
{
    for (size_t path = 0; path < rank->paths.count; path++) {
        struct gt_times times = gt_path_times(rank, path);
        sums[group_of(rank, path, groups)] += (double)gt_times_total(&times);
    }
}

/* Every rank takes the mean time over each uneven phase. */
static void share_evenly(const struct change *change, const phase_groups *groups)
{
    const struct gt_run *run = change->run;
    size_t size = (groups->count + 1) * sizeof(double);
    double *all_ns = gt_allocate(size);
    double *own_ns = gt_allocate(size);
    GT_EACH (rank, &run->ranks)
        add_group_times(rank, groups, all_ns);
    GT_EACH (rank, &run->ranks) {
        add_group_times(rank, groups, memset(own_ns, 0, size));
        for (size_t path = 0; path < rank->paths.count; path++) {
            uint32_t group = group_of(rank, path, groups);
            double mean_ns = all_ns[group] / (double)run->ranks.count;
            if (group && own_ns[group] > least_part * mean_ns)
                *factor_of(change, (size_t)(rank - run->ranks.items), path) =
                    (float)(mean_ns / own_ns[group]);
        }
    }
    free(all_ns);
    free(own_ns);
}

/*
 * Where the late ranks lose their time in one stretch of work, that is shared out, which also ends
 * the waiting that it causes elsewhere. Otherwise all work since the ranks last met is.
 */
static void balance(const struct change *change, const struct gt_finding *finding)
{
    const struct gt_run *run = change->run;
    phase_groups groups = { 0 }; /* of each phase: the innermost uneven one round it, plus 1 */
    gt_vec_resize(&groups, run->phases.count);
    GT_EACH (cause, &run->wait_causes) {
        if (!belongs_to(run, finding, cause))
            continue;
        if (is_one_stretch_of_work(run, cause))
            groups.items[cause->phase] = cause->phase + 1;
        else if (cause->is_collective)
            GT_EACH (wait, &cause->waits)
                change->simulation->plans.items[wait->rank][wait->path].evened |=
                    1U << change->scenario;
    }
    for (size_t id = 1; id < groups.count; id++)
        if (!groups.items[id])
            groups.items[id] = groups.items[run->phases.items[id].parent];
    share_evenly(change, &groups);
    gt_vec_release(&groups);
}

static const struct fix {
    const char *id;
    double (*copy_factor)(const struct gt_rank *rank, size_t path); /* NULL: it shares out work */
} fixes[] = {
    { "repeated-transfer", not_at_all }, { "pageable-transfer", from_pinned_memory },
    { "transfer-bound", only_once },     { "load-imbalance", NULL },
    { "serial-section", NULL },
};

static const struct fix *fix_for(const struct gt_finding *finding)
{
    for (size_t i = 0; i < GT_COUNT(fixes); i++)
        if (gt_same(fixes[i].id, finding->id))
            return &fixes[i];
    return NULL;
}

bool gt_can_predict(const struct gt_finding *finding)
{
    return fix_for(finding) != NULL;
}

void gt_plan_fix(struct gt_simulation *simulation, int scenario, const struct gt_finding *finding)
{
    struct change change = { simulation, simulation->run, scenario };
    if (fix_for(finding)->copy_factor)
        scale_copies(&change, finding, fix_for(finding)->copy_factor);
    else
        balance(&change, finding);
}

/* With their children. */
static phase_set phases_named(const struct gt_run *run, const char *name)
{
    phase_set set = { 0 };
    if (gt_ends_with(name, "<<<>>>"))
        name = gt_substring(name, strlen(name) - strlen("<<<>>>"));
    GT_EACH (phase, &run->phases)
        gt_vec_add(&set,
                   gt_is_phase_named(phase->name, name) || (set.count && set.items[phase->parent]));
    return set;
}

/* A launch is shown with its kernel, but a faster kernel is not launched any faster. */
static bool is_changed(const struct gt_run *run, const struct gt_rank *rank, size_t id,
                       const struct gt_what_if *what_if, const phase_set *phases)
{
    const struct gt_path *path = gt_path_of(rank, id);
    uint32_t phase = rank->paths.items[id].phase;
    if (what_if->subject == GT_WHAT_IF_TRANSFERS)
        return path->state == GT_TRANSFER;
    if (what_if->subject == GT_WHAT_IF_NETWORK)
        return path->state == GT_COMMUNICATION && path->kind == GT_PATH_MPI_CALL;
    if (run->phases.items[phase].kind == GT_PHASE_KERNEL && !gt_is_gpu_work(path))
        phase = run->phases.items[phase].parent;
    return phase < phases->count && phases->items[phase];
}

bool gt_plan_what_if(struct gt_simulation *simulation, int scenario,
                     const struct gt_what_if *what_if, struct gt_error *error)
{
    const struct gt_run *run = simulation->run;
    struct change change = { simulation, run, scenario };
    phase_set phases = phases_named(run, what_if->name);
    bool is_known = what_if->subject != GT_WHAT_IF_NAMED;
    GT_EACH (is_named, &phases)
        is_known |= *is_named;
    GT_EACH (rank, &run->ranks)
        for (size_t path = 0; path < rank->paths.count; path++)
            if (is_changed(run, rank, path, what_if, &phases))
                *factor_of(&change, (size_t)(rank - run->ranks.items), path) /=
                    (float)what_if->speedup;
    gt_vec_release(&phases);
    return is_known ||
           gt_fail(error,
                   "%s: no phase, function or kernel is named '%s'; `gputrace report` lists them",
                   run->path, what_if->name);
}
