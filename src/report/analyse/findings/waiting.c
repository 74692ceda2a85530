/* Ranks that wait for others: the rules sort the traced waits by why the other was late. */
#include "common/format/event.h"
#include "report/analyse/blame/blame.h"
#include "report/analyse/findings/rules.h"

typedef bool cause_filter(const struct gt_run *run, const struct gt_wait_cause *cause);

/* A shorter wait is the jitter of the calls themselves. */
static bool waits_per_call(const struct gt_run *run, const struct gt_wait_cause *cause,
                           uint64_t least_ns, bool counts_polls)
{
    const struct gt_rank *rank = &run->ranks.items[cause->typical.rank];
    uint64_t calls = 0;
    GT_EACH (row, &rank->data.totals.waits)
        if (row->path == cause->typical.path &&
            (counts_polls || row->size_class != GT_SIZE_CLASS_POLL))
            calls += row->calls;
    return gt_path_times(rank, cause->typical.path).wait_ns >= calls * least_ns;
}

static bool is_from_work(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    return (cause->lateness == GT_LATE_FROM_MORE_WORK ||
            cause->lateness == GT_LATE_FROM_LONE_WORK) &&
           waits_per_call(run, cause, 2 * GT_MICROSECOND, false);
}

/* With no extra work to point to, only a call that does little but wait is evidence. */
static bool is_from_timing(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    struct gt_times times =
        gt_path_times(&run->ranks.items[cause->typical.rank], cause->typical.path);
    return cause->lateness == GT_LATE_WITH_EQUAL_WORK &&
           times.wait_ns >= times.state_ns[GT_COMMUNICATION] / 5 * 4 &&
           waits_per_call(run, cause, 50 * GT_MICROSECOND, true);
}

/* Ranks with equal work wait for each other a little in any run, and a lot on a busy machine. */
static bool timing_matters(const struct gt_run *run, cause_filter *is_wanted)
{
    uint64_t sum_ns = 0;
    GT_EACH (cause, &run->wait_causes)
        sum_ns += is_wanted(run, cause) && is_from_timing(run, cause) ? cause->ns : 0;
    return sum_ns / run->ranks.count > gt_time_at_stake(run) / 8 + gt_forced_wait_ns(run);
}

/* Claims the waits of the wanted causes, and returns the costliest, or NULL if they are too few. */
static const struct gt_wait_cause *claim_waits(struct gt_run *run, struct gt_finding *finding,
                                               cause_filter *is_wanted)
{
    const struct gt_wait_cause *costliest = NULL;
    uint64_t most_ns = 0;
    bool takes_timing = timing_matters(run, is_wanted);
    /* Copies of one job share nothing that could be divided better. */
    if (gt_finding_named(run, "no-parallelism"))
        return NULL;
    GT_EACH (cause, &run->wait_causes) {
        if (!is_wanted(run, cause) ||
            !(is_from_work(run, cause) || (takes_timing && is_from_timing(run, cause))))
            continue;
        uint64_t claimed_ns = 0;
        GT_EACH (wait, &cause->waits)
            claimed_ns +=
                gt_claim_wait(run, finding, &run->ranks.items[wait->rank], wait->path, wait->ns);
        if (claimed_ns > most_ns) {
            most_ns = claimed_ns;
            costliest = cause;
        }
    }
    if (gt_stands_out(run, gt_claimed(run, finding)))
        return costliest;
    gt_drop_finding(run, finding);
    return NULL;
}

/* Only the last to arrive is blamed for a wait, but others may be nearly as slow. */
static void accuse_the_late(const struct gt_run *run, struct gt_finding *finding,
                            const struct gt_wait_cause *main)
{
    gt_accuse(finding, &run->ranks.items[main->culprit]);
    GT_EACH (cause, &run->wait_causes)
        if (cause->phase == main->phase && cause->lateness == main->lateness &&
            cause->is_collective == main->is_collective && cause->ns >= main->ns / 4)
            gt_accuse(finding, &run->ranks.items[cause->culprit]);
    if (main->lateness != GT_LATE_FROM_MORE_WORK || !main->is_collective)
        return;
    uint64_t slow_ns = main->own_ns - gt_excess(main->own_ns, main->waiters_ns) / 3;
    GT_EACH (rank, &run->ranks)
        if (gt_work_ns(rank, gt_times_in(rank, main->phase)) >= slow_ns)
            gt_accuse(finding, rank);
}

static void describe(const struct gt_run *run, struct gt_finding *finding,
                     const struct gt_wait_cause *cause)
{
    gt_place_finding(run, finding, &run->ranks.items[cause->typical.rank], cause->typical.path);
    finding->phase = gt_phase_or_around(run, cause->phase ? cause->phase : finding->phase);
    accuse_the_late(run, finding, cause);
    const char *late = gt_accused(run, finding);
    finding->text = gt_describe_wait(run, cause);
    if (finding->ranks.count > 1)
        finding->text = gt_stringf("%s In all, %s are late.", finding->text, late);
}

/* The first of the causes of lone work, which come costliest first, unless ranks take turns. */
static const struct gt_wait_cause *only_lone_worker(const struct gt_run *run)
{
    const struct gt_wait_cause *first = NULL;
    GT_EACH (cause, &run->wait_causes) {
        if (first && cause->ns < first->ns / 2)
            break;
        if (cause->lateness != GT_LATE_FROM_LONE_WORK)
            continue;
        if (first && cause->culprit != first->culprit)
            return NULL;
        first = first ? first : cause;
    }
    return first;
}

/* Two ranks of which one only sends and one only receives have no parallel part to set it off. */
static bool has_parallel_part(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    const struct gt_rank *waiter = &run->ranks.items[cause->typical.rank];
    const struct gt_rank *late = &run->ranks.items[cause->culprit];
    if (run->ranks.count > 2)
        return cause->waits.count > run->ranks.count / 2;
    return gt_min(gt_work_ns(waiter, &waiter->times),
                  gt_excess(gt_work_ns(late, &late->times), cause->own_ns)) >
           gt_time_at_stake(run) / 10;
}

static bool is_serial(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    if (cause->lateness != GT_LATE_FROM_LONE_WORK)
        return false;
    const struct gt_wait_cause *lone = only_lone_worker(run);
    return lone && cause->culprit == lone->culprit &&
           (cause->is_collective || has_parallel_part(run, cause));
}

void gt_find_serial_section(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    const struct gt_wait_cause *cause = claim_waits(run, &finding, is_serial);
    if (!cause)
        return;
    describe(run, &finding, cause);
    const struct gt_usage *usage = &run->ranks.items[cause->culprit].data.usage;
    const struct gt_usage *others = &run->ranks.items[cause->typical.rank].data.usage;
    bool moves_files = usage->read_bytes + usage->written_bytes >
                       4 * (others->read_bytes + others->written_bytes) + GT_MIB;
    finding.advice = moves_files ? "Let each rank read and write its own part (MPI-IO), or do it "
                                   "less often."
                                 : "Share that work among the ranks, or do it less often.";
    gt_add_finding(run, &finding);
}

static bool is_at_collective(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    (void)run;
    return cause->is_collective;
}

void gt_find_load_imbalance(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    const struct gt_wait_cause *cause = claim_waits(run, &finding, is_at_collective);
    if (!cause)
        return;
    describe(run, &finding, cause);
    finding.advice = cause->lateness == GT_LATE_WITH_EQUAL_WORK
                         ? "The ranks' totals are alike, so divide each step's work evenly."
                         : "Move some of that work to the ranks that wait.";
    gt_add_finding(run, &finding);
}

static bool is_at_message(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    return !is_at_collective(run, cause);
}

static const char *advise_on_late_partner(const struct gt_run *run,
                                          const struct gt_wait_cause *cause)
{
    const struct gt_rank *waiter = &run->ranks.items[cause->typical.rank];
    const char *call = gt_text_of(waiter, gt_path_of(waiter, cause->typical.path)->name);
    if (gt_matches(call, "MPI_Send MPI_Send_c MPI_Ssend*"))
        return "It is late to receive: have it post MPI_Irecv before that work, or send with "
               "MPI_Isend and go on.";
    if (cause->lateness == GT_LATE_FROM_MORE_WORK)
        return "Even out that work, or send before it.";
    return "Send before that work, or post MPI_Irecv and compute while the message is on its way.";
}

void gt_find_late_sender(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    const struct gt_wait_cause *cause = claim_waits(run, &finding, is_at_message);
    if (!cause)
        return;
    describe(run, &finding, cause);
    finding.advice = advise_on_late_partner(run, cause);
    gt_add_finding(run, &finding);
}
