/*
 * Finds the outermost loop that holds most of the run, from one rank's timeline. A step is a
 * marked phase that repeats. Where there is none, it is the time from one visit to a call site to
 * the next. Samples come too seldom to count visits, so a loop with no call in it is not seen.
 */
#include "report/analyse/replay.h"
#include "report/analyse/stages.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_STEPS = 3,
    MAX_KEPT = 1 << 16,
};

/* The loop must cover this share of the time outside start-up. */
static const double least_cover = 0.5;

/* A path's visits: the times that the thread came to it from elsewhere. */
struct visits {
    uint64_t count;
    uint64_t first_ns;
    uint64_t last_ns;
    double gap_sum; /* these two leave out the first gap, which may be warm-up */
    double gap_squares;
    uint64_t inclusive_ns;
    uint64_t held_ns;   /* in its calls and between them, which needs no samples */
    uint64_t stayed_ns; /* not yet in held_ns, here or above: while calls stayed under it */
};

struct finder {
    const struct gt_run *run;
    const struct gt_rank *rank;
    GT_VEC(struct visits) visits;
    struct gt_steps *steps;
    uint32_t site; /* the path whose visits start the steps */
    uint64_t began_ns;
    uint32_t last_call;
    uint64_t last_call_end_ns;
};

static void add_step(struct gt_steps *steps, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t ns = gt_excess(end_ns, start_ns);
    if (steps->kept.count == MAX_KEPT) {
        for (size_t i = 0; i < MAX_KEPT / 2; i++)
            steps->kept.items[i] = steps->kept.items[2 * i];
        steps->kept.count /= 2;
        steps->stride *= 2;
    }
    if (steps->count % steps->stride == 0)
        gt_vec_add(&steps->kept, ((struct gt_step){ start_ns, ns }));
    if (++steps->count == 1)
        steps->first_ns = ns;
    if (ns > steps->slowest_ns) {
        steps->slowest_ns = ns;
        steps->slowest_step = steps->count;
    }
}

static int ascending(const void *left, const void *right)
{
    return GT_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t median_of(const struct gt_step *steps, size_t count)
{
    uint64_t *values = gt_allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = steps[i].ns;
    qsort(values, count, sizeof *values, ascending);
    uint64_t median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    free(values);
    return median;
}

static void finish_series(struct gt_steps *steps)
{
    size_t count = steps->kept.count;
    size_t third = count / 3;
    if (count < LEAST_STEPS) {
        steps->count = 0;
        return;
    }
    uint64_t early_ns = median_of(steps->kept.items, third);
    uint64_t late_ns = median_of(steps->kept.items + count - third, third);
    /* With fewer than three steps in a third, one slow step would pass for a trend. */
    if (third >= LEAST_STEPS && early_ns)
        steps->trend = (double)late_ns / (double)early_ns - 1;
    steps->median_ns = median_of(steps->kept.items, count);
}

static void replay(struct finder *finder, void (*take)(struct finder *, const struct gt_event *))
{
    const struct gt_rank *rank = finder->rank;
    struct gt_replay replay;
    struct gt_event events[128];
    gt_replay_open(&replay, rank);
    for (size_t count; (count = gt_replay_read(&replay, events, GT_COUNT(events))) > 0;)
        for (const struct gt_event *event = events; event < events + count; event++)
            if (event->thread == rank->data.totals.overall.lead_thread &&
                event->start - rank->window_from_ns <= gt_wall_ns(rank))
                take(finder, event);
    gt_replay_close(&replay);
}

static bool covers_the_run(const struct finder *finder, uint64_t ns)
{
    const struct gt_times *times = &finder->rank->times;
    return (double)ns >=
           least_cover * (double)(gt_times_total(times) - times->state_ns[GT_STARTUP]);
}

/* Parents come first, so this is the outermost. */
static uint32_t repeating_mark(const struct finder *finder)
{
    GT_EACH (figures, &finder->rank->phases)
        if (finder->run->phases.items[figures->phase].kind == GT_PHASE_MARK &&
            figures->calls >= LEAST_STEPS && covers_the_run(finder, figures->elapsed_ns))
            return figures->phase;
    return 0;
}

static void time_mark(struct finder *finder, const struct gt_event *event)
{
    const struct gt_rank *rank = finder->rank;
    if (rank->paths.items[event->path].phase != finder->steps->phase ||
        (gt_path_of(rank, event->path)->detail & GT_MARK_LIBRARY))
        return;
    /* A phase that goes on under another parent begins again, but is not counted again. */
    if (event->kind == GT_EVENT_BEGIN && event->details.count) {
        finder->began_ns = event->start + 1;
    } else if (event->kind == GT_EVENT_END && finder->began_ns) {
        add_step(finder->steps, finder->began_ns - 1, event->start);
        finder->began_ns = 0;
    }
}

static void visit(struct finder *finder, uint64_t id, const struct gt_event *call)
{
    struct visits *visits = &finder->visits.items[id];
    visits->held_ns += call->end - call->start;
    if (id == finder->site && visits->count)
        add_step(finder->steps, visits->last_ns, call->start);
    double gap = visits->count >= 2 ? (double)gt_excess(call->start, visits->last_ns) : 0;
    visits->gap_sum += gap;
    visits->gap_squares += gap * gap;
    if (visits->count++ == 0)
        visits->first_ns = call->start;
    visits->last_ns = call->start;
}

/*
 * A path is visited anew unless the previous call was under it too. The same call twice in a row
 * is a new visit of the call itself.
 */
static void count_visits(struct finder *finder, const struct gt_event *event)
{
    const struct gt_path *paths = gt_path_of(finder->rank, 0);
    if (event->kind != GT_EVENT_CALL || (event->details.flags & (GT_NESTED | GT_EMPTY_POLL)) ||
        paths[event->path].state == GT_STARTUP)
        return;
    uint64_t id = event->path;
    uint64_t other = finder->last_call == id ? paths[id].parent : finder->last_call;
    while (id != other) {
        if (other > id) {
            other = paths[other].parent;
        } else {
            visit(finder, id, event);
            id = paths[id].parent;
        }
    }
    finder->visits.items[id].stayed_ns += gt_excess(event->end, finder->last_call_end_ns);
    finder->last_call = event->path;
    finder->last_call_end_ns = event->end;
}

/* What one function's call sites show, counting only those that repeat throughout the run. */
struct survey {
    uint32_t earliest;
    uint32_t busiest;
    uint32_t phase;    /* that holds them all */
    uint32_t dominant; /* the site under which most of the run is spent, repeating or not */
};

static uint32_t common_phase(const struct gt_run *run, uint32_t a, uint32_t b)
{
    while (a != b)
        *(a > b ? &a : &b) = run->phases.items[gt_max(a, b)].parent;
    return a;
}

/*
 * A loop that reads commands repeats too, but a few of its turns hold all of its time. The square
 * of the sum over the sum of the squares is about how many turns share it.
 */
static bool spreads_its_time(const struct visits *visits)
{
    return visits->gap_sum * visits->gap_sum >=
           sqrt((double)visits->count - 2) * visits->gap_squares;
}

static struct survey survey_sites(const struct finder *finder, uint32_t parent)
{
    const struct visits *all = finder->visits.items;
    struct survey survey = { 0 };
    for (uint32_t id = parent + 1; id < finder->visits.count; id++) {
        const struct gt_path *path = gt_path_of(finder->rank, id);
        if (path->parent != parent)
            continue;
        if (all[id].count && covers_the_run(finder, gt_max(all[id].inclusive_ns, all[id].held_ns)))
            survey.dominant = id;
        if (path->kind == GT_PATH_MARK || all[id].count <= LEAST_STEPS ||
            !spreads_its_time(&all[id]) ||
            !covers_the_run(finder, gt_excess(all[id].last_ns, all[id].first_ns)))
            continue;
        uint32_t phase = finder->rank->paths.items[gt_is_call(path) ? parent : id].phase;
        survey.phase = survey.busiest ? common_phase(finder->run, survey.phase, phase) : phase;
        if (!survey.earliest || all[id].first_ns < all[survey.earliest].first_ns)
            survey.earliest = id;
        if (!survey.busiest || all[id].count > all[survey.busiest].count)
            survey.busiest = id;
    }
    return survey;
}

/*
 * Goes down through the functions that hold most of the run. In the first with repeating sites,
 * the busiest marks the steps: the others may be output that comes every few steps. But calls of
 * one site in a row pass for one visit, so a site that comes before an inner loop is better still.
 */
static void choose_site(struct finder *finder)
{
    const struct visits *all = finder->visits.items;
    uint32_t function = 0;
    do {
        struct survey survey = survey_sites(finder, function);
        uint64_t opening_count = survey.earliest ? all[survey.earliest].count : 0;
        bool opens_inner_loop = survey.earliest && opening_count * 2 <= all[survey.busiest].count &&
                                opening_count >= all[finder->site].count;
        if (opens_inner_loop || (survey.busiest && !finder->site)) {
            finder->site = opens_inner_loop ? survey.earliest : survey.busiest;
            finder->steps->phase = survey.phase;
        }
        function = opens_inner_loop ? 0 : survey.dominant;
    } while (function);
}

static void time_call_site(struct finder *finder)
{
    const struct gt_rank *rank = finder->rank;
    gt_vec_resize(&finder->visits, rank->paths.count);
    struct visits *all = finder->visits.items;
    replay(finder, count_visits);
    for (size_t id = rank->paths.count - 1; id > 0; id--) {
        struct gt_times times = gt_path_times(rank, id);
        all[id].inclusive_ns += gt_times_total(&times) - times.state_ns[GT_STARTUP];
        all[gt_path_of(rank, id)->parent].inclusive_ns += all[id].inclusive_ns;
        all[id].held_ns += all[id].stayed_ns;
        all[gt_path_of(rank, id)->parent].stayed_ns += all[id].stayed_ns;
    }
    choose_site(finder);
    if (!finder->site)
        return;
    memset(all, 0, finder->visits.count * sizeof *all);
    finder->last_call = 0;
    replay(finder, count_visits);
    /* The last visit has no next one to be timed against, but it is a step. */
    finder->steps->count++;
}

void gt_find_steps(struct gt_run *run)
{
    struct finder finder = { .run = run, .rank = run->ranks.items, .steps = &run->steps };
    if (!finder.rank->timeline_is_whole || run->request->phase)
        return;
    run->steps.stride = 1;
    run->steps.rank = finder.rank->data.process.rank;
    run->steps.phase = repeating_mark(&finder);
    run->steps.is_marked = run->steps.phase != 0;
    if (run->steps.is_marked)
        replay(&finder, time_mark);
    else
        time_call_site(&finder);
    finish_series(&run->steps);
    gt_vec_release(&finder.visits);
}
