/* More of the job's threads want to run than they have cores to run on. */
#include "report/analyse/blame/blame.h"
#include "report/analyse/findings/rules.h"

#include <math.h>
#include <sched.h>

/* Ranks of one node whose affinity masks overlap. */
struct crowd {
    GT_VEC(const struct gt_rank *) ranks;
    cpu_set_t cores;
    double running; /* threads, on average */
    double wanting; /* running, or queued for a core */
    uint64_t most_work_ns;
};

/* From "0-3,8". */
static cpu_set_t cores_of(const struct gt_rank *rank)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (const char *at = gt_text_of(rank, rank->data.process.cores_text); *at; at++) {
        char *end;
        unsigned long first = strtoul(at, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (unsigned long core = first; core <= last && core < CPU_SETSIZE; core++)
            CPU_SET(core, &cores);
        if (*end != ',')
            break;
        at = end;
    }
    return cores;
}

static void join(struct crowd *crowd, const struct gt_rank *rank, const cpu_set_t *cores)
{
    const struct gt_usage *usage = &rank->data.usage;
    double span_ns = (double)(usage->running_ns + usage->queued_ns + usage->asleep_ns);
    double running_ns = (double)(usage->running_ns + usage->workers_running_ns);
    gt_vec_add(&crowd->ranks, rank);
    CPU_OR(&crowd->cores, &crowd->cores, cores);
    crowd->running += running_ns / span_ns;
    crowd->wanting +=
        (running_ns + (double)(gt_queued_ns(rank) + usage->workers_queued_ns)) / span_ns;
    crowd->most_work_ns = gt_max(crowd->most_work_ns, gt_work_ns(rank, &rank->times));
}

static uint64_t share_of(uint64_t ns, double share)
{
    return gt_whole((double)ns * fmin(share, 1));
}

static bool is_bulky(const struct gt_rank *rank, size_t path)
{
    const struct gt_path_totals *totals = &rank->data.totals.paths.items[path];
    return gt_path_of(rank, path)->detail == GT_ROLE_COMPLETION ||
           totals->bytes_sent + totals->bytes_received > totals->calls * 64 * GT_KIB;
}

/* A rank without a core loses its own time, and then its partners wait for it. */
static void claim_rank(struct gt_run *run, struct gt_finding *finding, const struct crowd *crowd,
                       const struct gt_rank *rank)
{
    const struct gt_times *times = &rank->times;
    double lost_share = 1 - CPU_COUNT(&crowd->cores) / crowd->wanting;
    uint64_t blocked_ns = gt_excess(times->blocked_ns, gt_asleep_ns(rank));
    /* A thread that sleeps until its workers are done is held up as they are. */
    if (rank->data.usage.workers_queued_ns > gt_queued_ns(rank))
        blocked_ns =
            gt_max(blocked_ns, gt_min(times->blocked_ns,
                                      share_of(times->state_ns[GT_HOST_COMPUTE], lost_share)));
    /* With a core each, it would still wait for a rank that has more to do. */
    uint64_t wait_ns = gt_excess(times->wait_ns, crowd->most_work_ns - gt_work_ns(rank, times));
    for (size_t path = 0; path < rank->paths.count; path++) {
        struct gt_times own = gt_path_times(rank, path);
        uint64_t moving_ns = own.state_ns[GT_COMMUNICATION] - own.wait_ns;
        gt_claim(
            run, finding, rank, path,
            share_of(own.blocked_ns, (double)blocked_ns / (double)gt_max(times->blocked_ns, 1)) +
                /* A small message takes long only because one end had no core. */
                share_of(moving_ns, is_bulky(rank, path) ? lost_share : 1));
        gt_claim_wait(run, finding, rank, path,
                      share_of(gt_unclaimed_wait(rank, path),
                               (double)wait_ns / (double)gt_max(times->wait_ns, 1)));
    }
    gt_accuse(finding, rank);
}

static bool is_overcrowded(const struct crowd *crowd)
{
    /* Threads that got more than the mask allows have masks of their own, which are not known. */
    double cores = CPU_COUNT(&crowd->cores);
    return cores > 0 && crowd->wanting >= fmin(1.25 * cores, cores + 0.75) &&
           crowd->running < 1.1 * cores;
}

static void describe(struct gt_finding *finding, const struct crowd *crowd, size_t crowds)
{
    const struct gt_rank *first = crowd->ranks.items[0];
    gt_rank_numbers numbers = { 0 };
    GT_EACH (rank, &crowd->ranks)
        gt_vec_add(&numbers, (*rank)->data.process.rank);
    uint64_t threads = gt_whole(ceil(crowd->wanting - 0.2));
    uint64_t cores = (uint64_t)CPU_COUNT(&crowd->cores);
    finding->text =
        gt_stringf("%s of %s take turns on %s (CPU %s of %s).%s",
                   gt_counted(threads, "busy thread"), gt_rank_list(numbers.items, numbers.count),
                   gt_counted(cores, "core"), gt_text_of(first, first->data.process.cores_text),
                   gt_text_of(first, first->data.process.host_text),
                   crowds > 1 ? " Other ranks fare the same." : "");
    uint64_t per_rank = gt_whole(ceil((double)threads / (double)numbers.count));
    finding->advice = per_rank > 1
                          ? gt_stringf("Give each thread a core (mpirun --map-by slot:PE=%s, or "
                                       "srun -c %s), or lower OMP_NUM_THREADS.",
                                       gt_grouped(per_rank), gt_grouped(per_rank))
                          : "Give each rank a core (mpirun --map-by core --bind-to core, or srun "
                            "--cpu-bind=cores), or start fewer ranks.";
    gt_vec_release(&numbers);
}

/* For each rank, the index of the next one on its node, or else the number of ranks. */
static size_t *chain_nodes(const struct gt_run *run)
{
    size_t *next = gt_allocate(run->ranks.count * sizeof *next);
    struct gt_map heads = { 0 };
    for (size_t index = run->ranks.count; index-- > 0;) {
        uint64_t clock = run->ranks.items[index].clock;
        next[index] = gt_map_get(&heads, clock) ? gt_map_get(&heads, clock) : run->ranks.count;
        gt_map_set(&heads, clock, index);
    }
    gt_map_release(&heads);
    return next;
}

static struct crowd gather_crowd(const struct gt_run *run, const struct gt_rank *first,
                                 const size_t *next_on_node, bool *is_placed)
{
    struct crowd crowd = { .cores = cores_of(first) };
    for (size_t at = gt_index_of(run, first); at < run->ranks.count; at = next_on_node[at]) {
        const struct gt_rank *rank = &run->ranks.items[at];
        if (is_placed[at] || !rank->data.usage.running_ns)
            continue;
        cpu_set_t cores = cores_of(rank);
        cpu_set_t shared;
        CPU_AND(&shared, &cores, &crowd.cores);
        if (CPU_COUNT(&shared)) {
            is_placed[at] = true;
            join(&crowd, rank, &cores);
        }
    }
    return crowd;
}

void gt_find_cores_shared(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct crowd worst = { 0 };
    size_t crowds = 0;
    size_t *next_on_node = chain_nodes(run);
    bool *is_placed = gt_allocate(run->ranks.count);
    GT_EACH (first, &run->ranks) {
        if (is_placed[gt_index_of(run, first)] || !first->data.usage.running_ns)
            continue;
        struct crowd crowd = gather_crowd(run, first, next_on_node, is_placed);
        if (is_overcrowded(&crowd))
            GT_EACH (rank, &crowd.ranks)
                claim_rank(run, &finding, &crowd, *rank);
        if (is_overcrowded(&crowd) && !crowds++)
            worst = crowd;
        else
            gt_vec_release(&crowd.ranks);
    }
    free(is_placed);
    free(next_on_node);
    if (crowds && gt_stands_out(run, gt_claimed(run, &finding))) {
        describe(&finding, &worst, crowds);
        gt_add_finding(run, &finding);
    } else {
        gt_drop_finding(run, &finding);
    }
    gt_vec_release(&worst.ranks);
}
