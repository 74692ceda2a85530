/* Host time that is not spent well: asleep, or in code that was not optimised. */
#include "report/analyse/blame/blame.h"
#include "report/analyse/findings/rules.h"
#include "report/analyse/runtimes.h"

static const struct {
    const char *doing;
    const char *advice;
} sleeps[GT_SLEEP_COUNT] = {
    [GT_SLEEP_OTHER] = { "in file I/O, sleep or swap",
                         "Write less or less often, and take out any sleep." },
    [GT_SLEEP_TIMER] = { "sleeping", "Take the sleep out, or wait for the event itself." },
    [GT_SLEEP_OUTPUT] = { "waiting for output", "Write less or less often, without flushing each "
                                                "time, or to a faster disk." },
    [GT_SLEEP_INPUT] = { "waiting for input",
                         "Read once and in large blocks, or from a faster disk." },
    [GT_SLEEP_PAGING] = { "waiting for swapped or mapped pages",
                          "Use less memory on each node: run fewer ranks there." },
    [GT_SLEEP_CHILD] = { "waiting for a program that it started",
                         "Start it less often, or go on while it runs." },
    [GT_SLEEP_THREAD] = { "waiting for a lock or another thread",
                          "See what that thread waits for." },
};

/* A thread that sleeps while its workers compute loses nothing. */
static uint64_t idle_ns(const struct gt_run *run, const struct gt_rank *rank)
{
    const struct gt_sleep_row *sleep = gt_usual_sleep(run, rank);
    const struct gt_usage *usage = &rank->data.usage;
    uint64_t workers_ns = usage->workers_running_ns + usage->workers_queued_ns;
    if (sleep && sleep->cause != GT_SLEEP_THREAD && sleep->cause != GT_SLEEP_OTHER)
        workers_ns = 0;
    uint64_t ns = gt_excess(gt_asleep_ns(rank), workers_ns);
    /* A worker's time without a core is read at ticks, so that of its last moments is missed. */
    uint64_t unseen_ns = gt_min(4 * workers_ns, gt_max(workers_ns / 10, 250 * GT_MILLISECOND));
    return ns > unseen_ns ? ns : 0;
}

/* The others' waiting is then the greater loss, and that finding names the sleep. */
static bool sleeps_in_serial_section(const struct gt_run *run, const struct gt_rank *rank)
{
    const struct gt_finding *serial = gt_finding_named(run, "serial-section");
    if (!serial || serial->ranks.items[0] != rank->data.process.rank)
        return false;
    uint64_t everyones_ns = 0;
    GT_EACH (other, &run->ranks)
        everyones_ns += gt_asleep_ns(other);
    return gt_asleep_ns(rank) > everyones_ns / 10 * 9 && gt_asleep_ns(rank) < 3 * serial->cost_ns;
}

static enum gt_sleep guess_sleep(const struct gt_usage *usage)
{
    if (usage->major_faults > usage->asleep_ns / GT_MILLISECOND / 10 + 100)
        return GT_SLEEP_PAGING;
    if (gt_max(usage->written_bytes, usage->read_bytes) < GT_MIB)
        return GT_SLEEP_OTHER;
    return usage->written_bytes > usage->read_bytes ? GT_SLEEP_OUTPUT : GT_SLEEP_INPUT;
}

static void describe_sleep(const struct gt_run *run, struct gt_finding *finding,
                           const struct gt_rank *rank)
{
    const struct gt_usage *usage = &rank->data.usage;
    const struct gt_sleep_row *seen = gt_usual_sleep(run, rank);
    enum gt_sleep cause = seen && seen->cause ? (enum gt_sleep)seen->cause : guess_sleep(usage);
    const struct gt_blame *costliest = gt_place_at_costliest(run, finding);
    if (seen)
        gt_place_finding(run, finding, rank, seen->path);
    const char *place = seen ? gt_at(run, rank, seen->path)
                             : gt_at(run, &run->ranks.items[costliest->rank], costliest->path);
    if (finding->phase && !gt_same(finding->where, run->phases.items[finding->phase].name))
        place = gt_stringf(" in %s%s", gt_phase_name(run, finding->phase), place);
    const char *volume = "";
    if (cause == GT_SLEEP_OUTPUT || cause == GT_SLEEP_INPUT)
        volume = cause == GT_SLEEP_OUTPUT
                     ? gt_stringf("; it writes %s", gt_size(usage->written_bytes))
                     : gt_stringf("; it reads %s", gt_size(usage->read_bytes));
    finding->text = gt_stringf("The main thread of %s is off its core, %s%s%s.",
                               gt_accused(run, finding), sleeps[cause].doing, place, volume);
    finding->advice = sleeps[cause].advice;
}

void gt_find_host_blocked(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    const struct gt_rank *idlest = run->ranks.items;
    uint64_t most_ns = 0;
    GT_EACH (rank, &run->ranks) {
        uint64_t ns = sleeps_in_serial_section(run, rank) ? 0 : idle_ns(run, rank);
        /* Up to this much may be a hypervisor's doing. */
        if (ns <= gt_min(rank->data.usage.running_ns, gt_times_total(&rank->times)) / 50)
            continue;
        double share = (double)ns / (double)rank->times.blocked_ns;
        for (size_t path = 0; path < rank->paths.count; path++)
            gt_claim(run, &finding, rank, path,
                     gt_whole(share * (double)rank->data.totals.paths.items[path].blocked_ns));
        idlest = ns > most_ns ? rank : idlest;
        most_ns = gt_max(most_ns, ns);
    }
    if (!gt_stands_out(run, gt_claimed(run, &finding))) {
        gt_drop_finding(run, &finding);
        return;
    }
    describe_sleep(run, &finding, idlest);
    gt_add_finding(run, &finding);
}

/* The time that samples found in a frame's own code, if that was compiled without optimisation. */
static uint64_t unoptimised_ns(const struct gt_run *run, const struct gt_rank *rank, size_t path)
{
    const struct gt_path_result *result = &rank->paths.items[path];
    const struct gt_path *frame = gt_path_of(rank, path);
    if (!result->place.is_unoptimised || frame->kind != GT_PATH_FRAME ||
        !gt_is_selected(run, rank, path))
        return 0;
    uint64_t ns = gt_max(result->sampled_ns, rank->data.totals.paths.items[path].worker_samples *
                                                 rank->data.process.sample_period_ns);
    const char *module = gt_text_of(rank, rank->data.names.modules.items[frame->name].file_text);
    return ns && !gt_is_runtime_module(module) ? ns : 0;
}

void gt_find_unoptimised_build(struct gt_run *run)
{
    struct gt_finding finding = { .is_note = true };
    const struct gt_place *hottest = NULL;
    uint64_t sum_ns = 0;
    uint64_t most_ns = 0;
    GT_EACH (rank, &run->ranks) {
        uint64_t before_ns = sum_ns;
        for (size_t path = 0; path < rank->paths.count; path++) {
            uint64_t ns = unoptimised_ns(run, rank, path);
            sum_ns += ns;
            if (ns > most_ns) {
                most_ns = ns;
                hottest = &rank->paths.items[path].place;
                gt_place_finding(run, &finding, rank, path);
            }
        }
        if (sum_ns > before_ns)
            gt_accuse(&finding, rank);
    }
    uint64_t mean_ns = gt_min(sum_ns / run->ranks.count, gt_time_at_stake(run));
    if (!hottest || mean_ns < gt_time_at_stake(run) / 10 || !gt_stands_out(run, mean_ns)) {
        gt_drop_finding(run, &finding);
        return;
    }
    finding.text = gt_stringf("Code compiled without optimisation takes %s, most of all %s (%s).",
                              gt_duration(mean_ns), hottest->function, finding.where);
    finding.advice = "Compile with -O2 -g.";
    gt_add_finding(run, &finding);
}
