/* Decides what to replay, and turns the result into expected times and a critical path. */
#include "report/analyse/clocks.h"
#include "report/analyse/findings/rule.h"
#include "report/analyse/kept.h"
#include "report/analyse/predict/changes.h"
#include "report/analyse/replay.h"
#include "report/analyse/stages.h"

#include <math.h>

enum {
    WHAT_IF = GT_UNCHANGED + 1,
    FIRST_FIX,
};

/* Over all ranks. A question that the user has asked gets the whole timeline. */
static const uint64_t summary_events = 250000;
static const uint64_t report_events = 1000000;
/* Fewer than this would be little more than a rank's start-up. */
static const uint64_t least_rank_events = 2000;
/* Of the measured time. A replay that is further off than this lacks a dependency. */
static const double greatest_error = 0.05;

static uint64_t events_in(const struct gt_rank *rank)
{
    uint64_t events = 0;
    for (size_t id = 0; id < rank->paths.count; id++) {
        const struct gt_path_totals *row = &rank->data.totals.paths.items[id];
        events += row->calls * (gt_is_call(gt_path_of(rank, id)) ? 1 : 2) + row->samples +
                  row->worker_samples;
    }
    return events;
}

/* How far, in its own time, the rank's first events reach with no chunk missing. */
static uint64_t reach_of(const struct gt_rank *rank, uint64_t max_events)
{
    const struct gt_process *process = &rank->data.process;
    if (rank->timeline_is_whole && events_in(rank) <= max_events && !rank->window_from_ns)
        return UINT64_MAX;
    struct gt_replay replay;
    struct gt_event event;
    uint64_t lead_ns = 0;
    uint64_t unrecorded_ns = UINT64_MAX;
    uint64_t chunk = 0;
    bool has_more = false;
    gt_replay_open(&replay, rank);
    while (max_events && (has_more = gt_replay_next(&replay, &event)) &&
           replay.reader.sequence <= chunk + 1) {
        chunk = replay.reader.sequence;
        max_events -= event.end >= rank->window_from_ns;
        if (event.kind == GT_EVENT_WORK)
            unrecorded_ns = event.end;
        else if (event.kind <= GT_EVENT_PROGRESS &&
                 event.thread == rank->data.totals.overall.lead_thread)
            lead_ns = gt_max(lead_ns, event.end);
    }
    gt_replay_close(&replay);
    if (!has_more && chunk == process->timeline_chunks &&
        process->timeline_end == GT_TIMELINE_WHOLE)
        return UINT64_MAX;
    /* Where the timeline itself ends, the records of its last launches are missing. */
    return max_events ? gt_min(lead_ns, unrecorded_ns) : lead_ns;
}

/*
 * Each of these narrows the stretch that is replayed, and returns what stands in the way or NULL.
 */

/* Messages match by their order, which is lost unless every timeline has them from the first. */
static const char *keep_to_window(const struct gt_rank *rank, struct gt_simulation *simulation)
{
    const struct gt_run *run = simulation->run;
    gt_kept_windows kept = gt_kept_between(run, rank, run->from_ns, run->to_ns);
    struct gt_kept_window first = kept.count ? kept.items[0] : (struct gt_kept_window){ 0, 0 };
    gt_vec_release(&kept);
    if (!first.to_ns)
        return "GPUTRACE_WINDOW kept no timeline of this stretch";
    const struct gt_kept_window *earliest = rank->data.windows.items;
    if (run->ranks.count > 1 && (earliest->from_ns > rank->data.totals.overall.init_end_ns ||
                                 first.from_ns > gt_run_time(run, rank, earliest->to_ns)))
        return "messages cannot be matched in a GPUTRACE_WINDOW that begins after MPI_Init";
    simulation->from_ns = gt_max(simulation->from_ns, earliest->from_ns ? first.from_ns : 0);
    simulation->to_ns = gt_min(simulation->to_ns, first.to_ns);
    return NULL;
}

static const char *keep_to_timeline(const struct gt_rank *rank, struct gt_simulation *simulation,
                                    uint64_t max_events)
{
    const struct gt_run *run = simulation->run;
    if (rank->data.process.timeline_end == GT_TIMELINE_NOT_KEPT)
        return "the run has totals only; run it again with GPUTRACE_MODE=trace";
    if (max_events < gt_min(least_rank_events, events_in(rank)))
        return "a run with this many ranks is replayed only for --what-if";
    uint64_t reach_ns = reach_of(rank, max_events);
    if (reach_ns != UINT64_MAX)
        simulation->to_ns = gt_min(simulation->to_ns, gt_run_time(run, rank, reach_ns));
    if (rank->data.windows.count)
        return keep_to_window(rank, simulation);
    return reach_ns > rank->data.totals.overall.init_end_ns
               ? NULL
               : "a replay needs every timeline from its start, and some are missing or damaged";
}

static const char *choose_stretch(const struct gt_run *run, struct gt_simulation *simulation)
{
    const struct gt_request *request = run->request;
    uint64_t max_events = request->what_ifs.count ? UINT64_MAX
                          : request->is_brief     ? summary_events
                                                  : report_events;
    if (run->ranks.count < run->ranks_expected)
        return request->ranks.count ? "a replay needs every rank; leave --ranks out"
                                    : "a replay needs every rank, and some left no files";
    GT_EACH (rank, &run->ranks) {
        const char *obstacle = keep_to_timeline(rank, simulation, max_events / run->ranks.count);
        if (obstacle)
            return obstacle;
    }
    return simulation->to_ns > simulation->from_ns ? NULL : "the timelines end too soon";
}

static const char *unmodelled_order(const struct gt_rank *rank)
{
    uint64_t unmatched_ns = 0;
    for (size_t id = 0; id < rank->paths.count; id++) {
        const struct gt_path *path = gt_path_of(rank, id);
        if (path->kind == GT_PATH_MPI_CALL && path->detail == GT_ROLE_NONE)
            unmatched_ns += rank->data.totals.paths.items[id].charged_ns;
        uint64_t count = rank->data.totals.paths.items[id].calls;
        if (count && path->kind == GT_PATH_KERNEL && path->state == GT_COMMUNICATION &&
            !(path->detail & GT_WORK_OF_MPI))
            return "the replay cannot tell waiting from work inside NCCL's or NVSHMEM's kernels";
    }
    if (unmatched_ns > gt_wall_ns(rank) / 4)
        return "the replay cannot tell waiting from work inside one-sided calls or MPI-IO";
    if (rank->data.totals.overall.lead_calls * 2 < gt_call_count(rank))
        return "most calls come from other threads, and what those wait for is not recorded";
    return NULL;
}

static const char *find_doubt(const struct gt_run *run, const struct gt_simulation *simulation)
{
    const struct gt_forecast *forecast = &run->forecast;
    double error = (double)forecast->replayed_ns / (double)gt_max(forecast->measured_ns, 1) - 1;
    GT_EACH (rank, &run->ranks)
        if (unmodelled_order(rank))
            return unmodelled_order(rank);
    if (simulation->shares_gpus || gt_finding_named(run, "cores-shared"))
        return gt_stringf(
            "ranks take turns on a %s, and the replay keeps those delays as they were",
            simulation->shares_gpus ? "GPU" : "core");
    if (fabs(error) <= greatest_error)
        return NULL;
    return gt_stringf("replayed unchanged, the run comes out %.0f%% too %s, so it waits for "
                      "something that was not recorded",
                      100 * fabs(error), error < 0 ? "short" : "long");
}

/* The work that a scenario takes away, in the replay and by the totals of the whole run. */
struct removal {
    double replayed_ns;
    double total_ns;
};

/*
 * CUDA calls are left out, as the totals do not count the part of them that the GPU's work hides.
 */
static struct removal removed_by(const struct gt_simulation *simulation, int scenario)
{
    struct removal removal = { 0 };
    GT_EACH (rank, &simulation->run->ranks) {
        const struct gt_path_plan *plans =
            simulation->plans.items[rank - simulation->run->ranks.items];
        for (size_t path = 0; path < rank->paths.count; path++) {
            double share = fabs(1 - (double)plans[path].factors[scenario]);
            if (plans[path].evened & 1U << scenario) {
                removal.replayed_ns += (double)plans[path].elapsed_ns;
                removal.total_ns += (double)rank->data.totals.paths.items[path].elapsed_ns;
            }
            if (share == 0 || gt_path_of(rank, path)->kind == GT_PATH_CUDA_CALL)
                continue;
            removal.replayed_ns += share * (double)plans[path].replayed_ns;
            removal.total_ns += share * (double)gt_work_in(rank, path);
        }
    }
    return removal;
}

/*
 * The gain is taken between two replays, so that what both get wrong cancels. That of a part is
 * scaled up by how much of the changed work lies in it. Returns 0 if none does.
 */
static uint64_t expected_ns(const struct gt_simulation *simulation, int scenario)
{
    const struct gt_run *run = simulation->run;
    double gain_ns = simulation->replayed_ns[GT_UNCHANGED] - simulation->replayed_ns[scenario];
    struct removal removal = removed_by(simulation, scenario);
    if (run->forecast.is_part && removal.total_ns > 0) {
        if (removal.replayed_ns == 0)
            return 0;
        gain_ns *= removal.total_ns / removal.replayed_ns;
    }
    return (uint64_t)llround(fmax((double)(run->to_ns - run->from_ns) - gain_ns, 1));
}

static void sum_critical_path(struct gt_run *run, const struct gt_simulation *simulation)
{
    struct gt_forecast *forecast = &run->forecast;
    gt_vec_resize(&forecast->phases, run->phases.count);
    gt_vec_resize(&forecast->rank_ns, run->ranks.count);
    if (run->phases.items[0].is_selected)
        forecast->rank_ns.items[simulation->first_rank] =
            forecast->phases.items[0].state_ns[GT_STARTUP] = simulation->late_start_ns;
    for (size_t index = 0; index < run->ranks.count; index++) {
        const struct gt_rank *rank = &run->ranks.items[index];
        for (size_t path = 0; path < rank->paths.count; path++) {
            const struct gt_path_plan *plan = &simulation->plans.items[index][path];
            uint32_t phase = rank->paths.items[path].phase;
            if (plan->factors[WHAT_IF] != 1) {
                forecast->changed_ns += plan->replayed_ns;
                forecast->changed_critical_ns += plan->critical_ns;
            }
            if (!run->phases.items[phase].is_selected)
                continue;
            forecast->phases.items[phase].state_ns[gt_path_of(rank, path)->state] +=
                plan->critical_ns;
            forecast->rank_ns.items[index] += plan->critical_ns;
        }
    }
    forecast->changed_ns /= gt_max(run->ranks.count, 1);
    for (size_t id = run->phases.count - 1; id > 0; id--)
        gt_times_add(&forecast->phases.items[run->phases.items[id].parent],
                     &forecast->phases.items[id]);
}

/* Gives each finding that can be predicted a scenario, costliest first, while they last. */
static int choose_findings(struct gt_run *run, struct gt_finding **findings)
{
    int scenario = FIRST_FIX;
    GT_EACH (finding, &run->findings)
        if (scenario < GT_SCENARIOS && gt_can_predict(finding))
            findings[scenario++] = finding;
    return scenario - FIRST_FIX;
}

static void expect_of_findings(struct gt_run *run, const struct gt_simulation *simulation,
                               struct gt_finding *const *findings)
{
    const struct gt_forecast *forecast = &run->forecast;
    bool has_any = false;
    for (int i = FIRST_FIX; i < GT_SCENARIOS && findings[i] && !forecast->doubt; i++) {
        if (removed_by(simulation, i).total_ns > 0)
            findings[i]->expected_ns = expected_ns(simulation, i);
        has_any |= findings[i]->expected_ns > 0;
    }
    if (has_any && forecast->is_part)
        gt_add_note(run, (struct gt_note){
                             .text = gt_stringf("Expected times are scaled up from a replay of %s",
                                                gt_replayed_part(run)) });
}

static bool replay(struct gt_run *run, struct gt_simulation *simulation,
                   struct gt_finding *const *findings, struct gt_error *error)
{
    struct gt_forecast *forecast = &run->forecast;
    GT_EACH (what_if, &run->request->what_ifs)
        if (!gt_plan_what_if(simulation, WHAT_IF, what_if, error))
            return false;
    forecast->obstacle = choose_stretch(run, simulation);
    if (forecast->obstacle)
        return !run->request->what_ifs.count ||
               gt_fail(error, "%s: --what-if cannot be answered: %s", run->path,
                       forecast->obstacle);
    for (int i = FIRST_FIX; i < GT_SCENARIOS && findings[i]; i++)
        gt_plan_fix(simulation, i, findings[i]);
    simulation->finds_critical_path = !run->request->is_brief || run->request->what_ifs.count;
    gt_simulate(simulation);

    forecast->is_part = simulation->from_ns > run->from_ns || simulation->to_ns < run->to_ns;
    forecast->from_ns = simulation->from_ns;
    forecast->measured_ns = simulation->measured_ns;
    forecast->replayed_ns = (uint64_t)llround(simulation->replayed_ns[GT_UNCHANGED]);
    forecast->doubt = find_doubt(run, simulation);
    forecast->expected_ns = expected_ns(simulation, WHAT_IF);
    if (simulation->finds_critical_path)
        sum_critical_path(run, simulation);
    expect_of_findings(run, simulation, findings);
    return forecast->expected_ns ||
           gt_fail(error,
                   "%s: the timelines hold only %s, and none of that work; run it again with "
                   "a larger GPUTRACE_MAX_SIZE",
                   run->path, gt_replayed_part(run));
}

const char *gt_replayed_part(const struct gt_run *run)
{
    const struct gt_forecast *forecast = &run->forecast;
    if (forecast->from_ns)
        return gt_stringf("%s to %s", gt_duration(forecast->from_ns),
                          gt_duration(forecast->from_ns + forecast->measured_ns));
    return forecast->is_part || run->is_window
               ? gt_stringf("the first %s", gt_duration(forecast->measured_ns))
               : "the whole run";
}

bool gt_predict(struct gt_run *run, struct gt_error *error)
{
    const struct gt_request *request = run->request;
    struct gt_finding *findings[GT_SCENARIOS] = { 0 };
    bool has_findings = choose_findings(run, findings) > 0;
    if (request->is_brief && !has_findings && !request->what_ifs.count)
        return true;
    struct gt_simulation simulation;
    gt_simulation_init(&simulation, run);
    bool has_answer = replay(run, &simulation, findings, error);
    gt_simulation_release(&simulation);
    return has_answer;
}
