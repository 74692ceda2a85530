/*
 * Why one rank kept another waiting. What it was doing during the wait says little: it may have
 * fallen behind long before. So their work is compared, phase by phase.
 */
#include "report/analyse/blame/blame.h"
#include "report/analyse/places.h"

#include <inttypes.h>

struct pair {
    const struct gt_run *run;
    const struct gt_rank *late;
    const struct gt_rank *waiter;
    uint32_t call; /* the phase of the call that waited */
    uint64_t wait_ns;
};

static uint64_t work_in(const struct gt_rank *rank, uint32_t phase)
{
    return gt_work_ns(rank, gt_times_in(rank, phase));
}

static uint64_t asleep_in(const struct gt_rank *rank, uint32_t phase)
{
    return gt_work_ns(rank, &(struct gt_times){ .blocked_ns = gt_times_in(rank, phase)->blocked_ns,
                                                .state_ns[GT_HOST_COMPUTE] =
                                                    gt_times_in(rank, phase)->blocked_ns });
}

static uint64_t excess_in(const struct pair *pair, uint32_t phase)
{
    return gt_excess(work_in(pair->late, phase), work_in(pair->waiter, phase));
}

static bool is_most_of(uint64_t part, uint64_t whole)
{
    return part && part >= whole / 10 * 7;
}

/* A slower core is slower at the rest of the work too. */
static bool keeps_pace_elsewhere(const struct pair *pair, uint32_t phase)
{
    uint64_t whole_ns = work_in(pair->waiter, 0);
    uint64_t rest_ns = gt_excess(whole_ns, work_in(pair->waiter, phase));
    uint64_t late_rest_ns = gt_excess(work_in(pair->late, 0), work_in(pair->late, phase));
    return rest_ns >= whole_ns / 10 && gt_excess(late_rest_ns, rest_ns) <= rest_ns / 20;
}

/*
 * For a few seconds, one core of a shared machine can be a third slower than the next. Among many
 * ranks, less than that already keeps nearly all of them waiting.
 */
static double usual_spread(const struct pair *pair, uint32_t phase, uint64_t wall_ns)
{
    if (wall_ns >= 30 * GT_SECOND)
        return 0.08;
    if (wall_ns >= 10 * GT_SECOND || keeps_pace_elsewhere(pair, phase))
        return 0.18;
    double ranks = (double)gt_max(pair->run->ranks.count, 2);
    return 0.18 * ranks / (ranks - 1);
}

/*
 * Equal work takes unequal times on two cores: more so in a short run, on a busy machine, or in a
 * small part of the run. So the excess must be large against the whole, or else against the phase.
 */
static bool is_beyond_noise(const struct pair *pair, uint32_t phase)
{
    uint64_t wall_ns = gt_max(gt_wall_ns(pair->late), 1);
    uint64_t queued_ns = gt_max(gt_queued_ns(pair->late), gt_queued_ns(pair->waiter));
    double noise =
        usual_spread(pair, phase, wall_ns) + (double)gt_min(queued_ns, wall_ns) / (double)wall_ns;
    double excess_ns = (double)excess_in(pair, phase);
    return excess_ns >= noise * (double)work_in(pair->waiter, 0) ||
           excess_ns >= (0.7 + noise) * (double)work_in(pair->waiter, phase);
}

static bool can_explain(const struct pair *pair, uint32_t phase)
{
    uint64_t excess_ns = excess_in(pair, phase);
    bool is_sampled = pair->run->phases.items[phase].kind == GT_PHASE_FUNCTION;
    uint64_t error_ns = is_sampled ? gt_sampling_error(pair->late, gt_times_in(pair->late, phase),
                                                       gt_times_in(pair->waiter, phase))
                                   : 0;
    /* Far more than the waiting means that the waiter has as much to do in some other phase. */
    return excess_ns > gt_max(pair->wait_ns / 2, error_ns) &&
           excess_ns / 4 < pair->waiter->times.wait_ns && is_beyond_noise(pair, phase);
}

/* Of the phases that can explain the wait, the nearest to the call, then the closest in size. */
static bool choose_phase(const struct pair *pair, uint32_t *chosen)
{
    double best_score = -1;
    GT_EACH (figures, &pair->late->phases) {
        if (gt_times_total(&figures->times) <= pair->wait_ns / 2 ||
            !can_explain(pair, figures->phase))
            continue;
        uint32_t shared = figures->phase;
        while (!gt_is_within(pair->run, pair->call, shared))
            shared = pair->run->phases.items[shared].parent;
        uint64_t excess_ns = excess_in(pair, figures->phase);
        /* A deeper ancestor of the call has a higher number. */
        double score = 2.0 * shared + (double)gt_min(excess_ns, pair->wait_ns) /
                                          (double)gt_max(excess_ns, pair->wait_ns);
        if (score > best_score) {
            best_score = score;
            *chosen = figures->phase;
        }
    }
    return best_score >= 0;
}

static uint64_t excess_asleep(const struct pair *pair, uint32_t phase)
{
    return gt_excess(asleep_in(pair->late, phase), asleep_in(pair->waiter, phase));
}

/* Samples miss time off the core, so a function is held against the rest of the excess. */
static uint32_t innermost_with_excess(const struct pair *pair, uint32_t phase)
{
    const struct gt_phase *phases = pair->run->phases.items;
    uint64_t excess_ns = excess_in(pair, phase);
    for (uint32_t child = phases[phase].first_child; child;) {
        uint64_t visible_ns = excess_ns;
        if (phases[child].kind == GT_PHASE_FUNCTION)
            visible_ns = gt_max(gt_excess(excess_ns, excess_asleep(pair, phase)), excess_ns / 3);
        if (is_most_of(excess_in(pair, child), visible_ns)) {
            phase = child;
            excess_ns = visible_ns;
            child = phases[phase].first_child;
        } else {
            child = phases[child].next_sibling;
        }
    }
    return phase;
}

/* A helper such as a dot product says less than the routine that does little else but call it. */
static uint32_t outermost_alike(const struct pair *pair, uint32_t inner)
{
    const struct gt_phase *phases = pair->run->phases.items;
    uint32_t phase = inner;
    while (phases[phase].kind != GT_PHASE_MARK && phases[phase].parent) {
        uint32_t parent = phases[phase].parent;
        bool is_skipped_too = work_in(pair->waiter, parent) < work_in(pair->late, parent) / 10;
        if ((gt_is_within(pair->run, pair->call, parent) && phases[parent].kind != GT_PHASE_MARK) ||
            !(is_skipped_too ||
              is_most_of(work_in(pair->late, inner), work_in(pair->late, parent))))
            break;
        phase = parent;
    }
    return phase;
}

static bool is_alone_in(const struct pair *pair, uint32_t phase, bool is_asleep)
{
    uint64_t (*time_in)(const struct gt_rank *, uint32_t) = is_asleep ? asleep_in : work_in;
    uint64_t allowed_ns = time_in(pair->late, phase) / 10;
    uint64_t others_ns = 0;
    for (size_t i = 0; i < pair->run->ranks.count && others_ns <= allowed_ns; i++)
        if (&pair->run->ranks.items[i] != pair->late)
            others_ns += time_in(&pair->run->ranks.items[i], phase);
    return others_ns <= allowed_ns;
}

bool gt_explain_lateness(const struct gt_run *run, struct gt_wait_cause *cause, uint32_t culprit)
{
    const struct gt_rank *waiter = &run->ranks.items[cause->typical.rank];
    struct pair pair = { run, &run->ranks.items[culprit], waiter,
                         waiter->paths.items[cause->typical.path].phase, cause->typical.ns };
    /* Work that has to share its core is awaited for longer than it takes. */
    uint64_t work_ns = work_in(pair.late, 0) + 1;
    uint64_t coreless_ns = pair.late->times.blocked_ns - gt_asleep_ns(pair.late);
    pair.wait_ns =
        gt_whole((double)pair.wait_ns * (double)work_ns / (double)(work_ns + coreless_ns));
    uint32_t phase = 0;
    if (pair.late == waiter || !choose_phase(&pair, &phase))
        return false;
    cause->culprit = culprit;
    cause->inner_phase = innermost_with_excess(&pair, phase);
    cause->is_asleep =
        is_most_of(excess_asleep(&pair, cause->inner_phase), excess_in(&pair, cause->inner_phase));
    cause->phase = phase = outermost_alike(&pair, cause->inner_phase);
    cause->own_ns = work_in(pair.late, phase);
    cause->waiters_ns = work_in(waiter, phase);
    bool is_alone = is_alone_in(&pair, cause->inner_phase, cause->is_asleep);
    cause->lateness = is_alone ? GT_LATE_FROM_LONE_WORK : GT_LATE_FROM_MORE_WORK;
    if (is_alone && !is_alone_in(&pair, phase, cause->is_asleep))
        cause->phase = cause->inner_phase;
    return true;
}

uint32_t gt_main_phase(const struct gt_run *run, const struct gt_rank *rank)
{
    uint32_t phase = 0;
    uint64_t half_ns = work_in(rank, 0) / 2;
    GT_EACH (figures, &rank->phases) {
        const struct gt_phase *candidate = &run->phases.items[figures->phase];
        bool hides_mark =
            run->phases.items[phase].kind == GT_PHASE_MARK && candidate->kind != GT_PHASE_MARK;
        if (gt_work_ns(rank, &figures->times) > half_ns && !hides_mark)
            phase = figures->phase;
    }
    return phase;
}

static const char *in_phase(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    const struct gt_rank *late = &run->ranks.items[cause->culprit];
    const struct gt_sleep_row *sleep = cause->is_asleep ? gt_usual_sleep(run, late) : NULL;
    uint32_t phase =
        cause->phase || !sleep ? cause->phase : gt_phase_around(run, late, sleep->path);
    const char *words = phase ? gt_stringf(" in %s", gt_phase_name(run, phase)) : "";
    if (cause->inner_phase != cause->phase)
        words = gt_stringf("%s > %s", words, gt_phase_name(run, cause->inner_phase));
    return cause->is_asleep ? gt_stringf("%s, off its core (file I/O or sleep)", words) : words;
}

static const char *describe_lateness(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    const char *where = in_phase(run, cause);
    double ratio = (double)cause->own_ns / (double)gt_max(cause->waiters_ns, 1);
    switch (cause->lateness) {
    case GT_LATE_FROM_LONE_WORK:
        return gt_stringf("works alone%s", where);
    case GT_LATE_FROM_MORE_WORK:
        if (ratio >= 10)
            return gt_stringf("works %s longer%s", gt_duration(cause->own_ns - cause->waiters_ns),
                              where);
        return gt_stringf("%s %.1fx as long%s", cause->phase ? "spends" : "works", ratio, where);
    case GT_LATE_FROM_WAITING:
        return "is itself held up by a message";
    default:
        return cause->phase ? gt_stringf("is still at work, mostly%s", where) : "is still at work";
    }
}

const char *gt_describe_wait(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    const struct gt_rank *waiter = &run->ranks.items[cause->typical.rank];
    size_t path = cause->typical.path;
    gt_rank_numbers waiters = gt_waiters_of(run, cause);
    const char *text = gt_stringf(
        "R%s wait%s in %s%s for rank %" PRIu64 ", which %s.",
        gt_rank_list(waiters.items, waiters.count) + 1, waiters.count == 1 ? "s" : "",
        gt_text_of(waiter, gt_path_of(waiter, path)->name), gt_at(run, waiter, path),
        run->ranks.items[cause->culprit].data.process.rank, describe_lateness(run, cause));
    gt_vec_release(&waiters);
    return text;
}
