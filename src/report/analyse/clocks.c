#include "report/analyse/clocks.h"

#include "common/base/hash.h"
#include "report/analyse/clock_fit.h"
#include "report/analyse/match/match.h"
#include "report/analyse/stages.h"

#include <math.h>

/*
 * On one boot, only a time namespace or a step of the time of day moves the clocks this far apart.
 */
static const int64_t same_clock_tolerance_ns = 500 * GT_MILLISECOND;
static const int64_t init_tolerance_ns = 100 * GT_MILLISECOND;

static size_t find_clock(struct gt_run *run, struct gt_map *by_node, const struct gt_rank *rank)
{
    const struct gt_process *process = &rank->data.process;
    struct gt_clock clock = {
        .host = gt_string(gt_text_of(rank, process->host_text)),
        .boot_id = gt_string(gt_text_of(rank, process->boot_id_text)),
        .real_less_raw_ns = (int64_t)(process->origin_real_ns - process->origin_clock_ns),
        .method = run->clocks.count ? GT_CLOCK_BY_TIME_OF_DAY : GT_CLOCK_REFERENCE,
    };
    uint64_t key = gt_hash_pair((uintptr_t)clock.host, (uintptr_t)clock.boot_id);
    size_t known = gt_map_get(by_node, key);
    if (known && fabs((double)run->clocks.items[known - 1].real_less_raw_ns -
                      (double)clock.real_less_raw_ns) < (double)same_clock_tolerance_ns)
        return known - 1;
    gt_vec_add(&run->clocks, clock);
    gt_map_set(by_node, key, run->clocks.count);
    return run->clocks.count - 1;
}

/* Each clock is read against the time of day once, so ranks that share one stay exactly in step. */
static void align_by_time_of_day(struct gt_run *run)
{
    struct gt_map by_node = { 0 };
    uint64_t origin = run->ranks.items[0].data.process.origin_real_ns;
    GT_EACH (rank, &run->ranks) {
        rank->clock = find_clock(run, &by_node, rank);
        uint64_t real_ns = rank->data.process.origin_clock_ns +
                           (uint64_t)run->clocks.items[rank->clock].real_less_raw_ns;
        rank->start_ns = (double)(int64_t)(real_ns - origin);
    }
    gt_map_release(&by_node);
}

static double init_end_ns(const struct gt_rank *rank)
{
    return rank->start_ns + (double)rank->data.totals.overall.init_end_ns;
}

/* No rank leaves MPI_Init long before another has begun, so a time of day that says so is wrong. */
static void correct_by_init(struct gt_run *run)
{
    const struct gt_rank *first = run->ranks.items;
    GT_EACH (rank, &run->ranks) {
        struct gt_clock *clock = &run->clocks.items[rank->clock];
        double apart_ns =
            fmax(rank->start_ns - init_end_ns(first), first->start_ns - init_end_ns(rank));
        if (clock->method == GT_CLOCK_BY_TIME_OF_DAY && rank->data.totals.overall.init_end_ns &&
            first->data.totals.overall.init_end_ns && apart_ns > (double)init_tolerance_ns) {
            clock->shift_ns = init_end_ns(first) - init_end_ns(rank);
            clock->method = GT_CLOCK_BY_INIT;
        }
    }
}

static void note_alignment(struct gt_run *run)
{
    static const char *const hows[] = {
        [GT_CLOCK_BY_TIME_OF_DAY] = "by the time of day alone",
        [GT_CLOCK_BY_INIT] = "by MPI_Init alone, as the time of day differs",
        [GT_CLOCK_BY_ONE_WAY_MESSAGES] = "by messages that go only one way",
    };
    const struct gt_clock *worst = run->clocks.items;
    double uncertainty_ns = 0;
    GT_EACH (clock, &run->clocks) {
        if (worst == run->clocks.items || clock->method < worst->method)
            worst = clock;
        uncertainty_ns = fmax(uncertainty_ns, clock->uncertainty_ns);
    }
    struct gt_note note = { .is_minor =
                                worst->method == GT_CLOCK_BY_MESSAGES || !run->reads_timelines };
    if (worst->method == GT_CLOCK_BY_MESSAGES)
        note.text =
            gt_stringf("The nodes' clocks are aligned by the program's messages, to within %s",
                       gt_duration(gt_whole(ceil(uncertainty_ns))));
    else
        note.text = gt_stringf("The clock of %s is aligned %s, so how far it is off is not known",
                               worst->host, hows[worst->method]);
    gt_add_note(run, note);
}

static void start_at_zero(struct gt_run *run)
{
    double first_ns = INFINITY;
    GT_EACH (rank, &run->ranks)
        first_ns = fmin(first_ns, gt_on_run_axis(&run->clocks.items[rank->clock], rank->start_ns));
    GT_EACH (clock, &run->clocks)
        clock->shift_ns -= first_ns;
}

void gt_align_clocks(struct gt_run *run)
{
    align_by_time_of_day(run);
    if (run->clocks.count > 1) {
        correct_by_init(run);
        if (gt_can_match(run))
            gt_fit_clocks(run);
        note_alignment(run);
    }
    start_at_zero(run);
}
