/* Communication whose time goes by the number of calls, not by their bytes. */
#include "common/format/event.h"
#include "report/analyse/blame/blame.h"
#include "report/analyse/findings/rules.h"

/* At 10 GB/s, this many bytes take a fifth of a microsecond: less than any latency. */
static const uint64_t small_bytes = 2047;
/* With fewer calls, their first, which sets up connections, decides the mean. */
static const uint64_t least_calls = 500;

/* One kind of small call, summed over ranks. */
struct traffic {
    uint64_t operations; /* messages, or calls of collectives */
    uint64_t bytes;
    uint64_t moving_ns; /* in the calls, with a core, and not waiting */
    uint64_t waiting_ns;
};

typedef bool path_filter(const struct gt_rank *rank, size_t path);

/* The share of a path's time that went to small calls. */
static double small_share(const struct gt_rank *rank, size_t path)
{
    const struct gt_path_totals *totals = &rank->data.totals.paths.items[path];
    uint64_t small_ns = 0;
    uint64_t all_ns = 0;
    GT_EACH (row, &rank->data.totals.waits) {
        if (row->path == path) {
            all_ns += row->sum_ns;
            small_ns += row->size_class <= gt_size_class(small_bytes) ? row->sum_ns : 0;
        }
    }
    /* A call that only posts a message cannot wait, and so has no such rows. */
    if (!all_ns)
        return totals->bytes_sent + totals->bytes_received <= totals->calls * small_bytes;
    return (double)small_ns / (double)all_ns;
}

static uint64_t share_of(uint64_t ns, double share)
{
    return gt_whole((double)ns * share);
}

static void claim_moving(struct gt_run *run, struct gt_finding *finding, path_filter *is_wanted,
                         struct traffic *traffic)
{
    GT_EACH (rank, &run->ranks) {
        uint64_t running_ns = rank->data.usage.running_ns + 1;
        double on_core = (double)running_ns / (double)(running_ns + gt_queued_ns(rank));
        for (size_t path = 0; path < rank->paths.count; path++) {
            if (!is_wanted(rank, path) || !gt_is_selected(run, rank, path))
                continue;
            double share = small_share(rank, path);
            uint64_t ns =
                gt_claim(run, finding, rank, path, share_of(gt_unclaimed(rank, path), share));
            traffic->moving_ns += share_of(ns, on_core);
            traffic->waiting_ns += share_of(gt_unclaimed_wait(rank, path), share);
        }
    }
}

/* Ranks never leave one call quite together, so a short wait at the next is part of the latency. */
static void claim_jitter(struct gt_run *run, struct gt_finding *finding, path_filter *is_wanted,
                         const struct traffic *traffic)
{
    uint64_t jitter_ns = 3 * traffic->moving_ns + traffic->operations * GT_MICROSECOND;
    /* Where ranks do other work between the calls, they drift apart for that reason. */
    if ((traffic->moving_ns + traffic->waiting_ns) / run->ranks.count < gt_time_at_stake(run) / 5)
        return;
    double part =
        (double)gt_min(jitter_ns, traffic->waiting_ns) / (double)gt_max(traffic->waiting_ns, 1);
    GT_EACH (rank, &run->ranks)
        for (size_t path = 0; path < rank->paths.count; path++)
            if (is_wanted(rank, path))
                gt_claim_wait(
                    run, finding, rank, path,
                    share_of(gt_unclaimed_wait(rank, path), part * small_share(rank, path)));
}

/* Returns the costliest claim, or NULL if latency does not matter. */
static const struct gt_blame *claim_latency(struct gt_run *run, struct gt_finding *finding,
                                            path_filter *is_wanted, struct traffic *traffic)
{
    if (traffic->operations < least_calls * run->ranks.count || run->ranks_expected == 1)
        return NULL;
    claim_moving(run, finding, is_wanted, traffic);
    uint64_t moving_ns = traffic->moving_ns / run->ranks.count;
    claim_jitter(run, finding, is_wanted, traffic);
    /* An estimate takes all but the quickest call's time for waiting, so it finds less moving. */
    uint64_t forced_ns = gt_forced_wait_ns(run);
    bool is_bound = gt_matters(run, moving_ns) ||
                    (gt_claimed(run, finding) > gt_excess(gt_time_at_stake(run), forced_ns) / 5 &&
                     traffic->waiting_ns <
                         traffic->operations * 2 * GT_MICROSECOND + forced_ns * run->ranks.count);
    if (is_bound && gt_stands_out(run, gt_claimed(run, finding)))
        return gt_place_at_costliest(run, finding);
    gt_drop_finding(run, finding);
    return NULL;
}

static const char *describe(const struct gt_run *run, const struct gt_finding *finding,
                            const struct traffic *traffic, const char *noun,
                            const struct gt_blame *most)
{
    const struct gt_rank *rank = &run->ranks.items[most->rank];
    uint64_t operations = gt_max(traffic->operations, 1);
    return gt_stringf(
        "%s per rank, of %s on average, take %s each, mostly in %s%s.",
        gt_counted(operations / run->ranks.count, noun), gt_size(traffic->bytes / operations),
        gt_duration(gt_claimed(run, finding) * run->ranks.count / operations),
        gt_text_of(rank, gt_path_of(rank, most->path)->name), gt_at(run, rank, most->path));
}

static bool handles_messages(const struct gt_rank *rank, size_t path)
{
    const struct gt_path *call = gt_path_of(rank, path);
    return call->kind == GT_PATH_MPI_CALL &&
           (call->detail == GT_ROLE_POINT_TO_POINT || call->detail == GT_ROLE_COMPLETION ||
            gt_starts_with(gt_text_of(rank, call->name), "MPI_Start"));
}

void gt_find_small_messages(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct traffic traffic = { 0 };
    /* Messages are not kept by phase. */
    if (run->request->phase)
        return;
    GT_EACH (rank, &run->ranks) {
        GT_EACH (row, &rank->data.totals.messages) {
            if (row->bytes <= row->count * small_bytes) {
                traffic.operations += row->count;
                traffic.bytes += row->bytes;
            }
        }
    }
    const struct gt_blame *most = claim_latency(run, &finding, handles_messages, &traffic);
    if (!most)
        return;
    finding.text = describe(run, &finding, &traffic, "message", most);
    finding.advice = "Their number sets the time, not their size: pack what goes to one rank into "
                     "one message.";
    gt_add_finding(run, &finding);
}

static bool is_frequent_collective(const struct gt_rank *rank, size_t path)
{
    return gt_is_collective(gt_path_of(rank, path)) &&
           rank->data.totals.paths.items[path].calls >= 10;
}

void gt_find_collective_latency(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct traffic traffic = { 0 };
    GT_EACH (rank, &run->ranks) {
        for (size_t path = 0; path < rank->paths.count; path++) {
            const struct gt_path_totals *totals = &rank->data.totals.paths.items[path];
            if (is_frequent_collective(rank, path) && gt_is_selected(run, rank, path) &&
                small_share(rank, path) > 0.5) {
                traffic.operations += totals->calls;
                traffic.bytes += gt_max(totals->bytes_sent, totals->bytes_received);
            }
        }
    }
    const struct gt_blame *most = claim_latency(run, &finding, is_frequent_collective, &traffic);
    if (!most)
        return;
    const struct gt_rank *rank = &run->ranks.items[most->rank];
    bool is_barrier = gt_same(gt_text_of(rank, gt_path_of(rank, most->path)->name), "MPI_Barrier");
    finding.text = describe(run, &finding, &traffic, "collective", most);
    finding.advice = is_barrier ? "Remove the barriers that correctness does not need."
                                : "Combine them into fewer calls on several values, or give each "
                                  "rank more work between them.";
    gt_add_finding(run, &finding);
}
