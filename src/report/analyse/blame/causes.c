/* Gathers the waits by call and late rank, and follows each back to the rank that began it. */
#include "common/base/hash.h"
#include "report/analyse/blame/blame.h"
#include "report/analyse/stages.h"

/* How a rank waits for messages. */
struct upstream {
    uint64_t ns;
    uint64_t longest_ns;
    uint32_t culprit; /* of the longest */
};

struct tracer {
    struct gt_run *run;
    struct gt_suspects suspects;
    struct gt_map causes; /* each is an index into the run's, plus one */
    GT_VEC(struct upstream) upstream;
    const struct gt_rank *manager;
};

static struct gt_wait_cause *cause_for(struct tracer *tracer, uint64_t key,
                                       struct gt_wait_cause fresh)
{
    struct gt_run *run = tracer->run;
    if (!gt_map_get(&tracer->causes, key)) {
        gt_vec_add(&run->wait_causes, fresh);
        gt_map_set(&tracer->causes, key, run->wait_causes.count);
    }
    return &run->wait_causes.items[gt_map_get(&tracer->causes, key) - 1];
}

static uint64_t site_key(const struct gt_run *run, const struct gt_blame *wait, uint32_t culprit)
{
    const struct gt_path_result *call = &run->ranks.items[wait->rank].paths.items[wait->path];
    return gt_hash_pair((uint64_t)call->phase << 32 | culprit, call->place.line);
}

static bool waits_at_collective(const struct tracer *tracer, const struct gt_blame *wait)
{
    const struct gt_path *call = gt_path_of(&tracer->run->ranks.items[wait->rank], wait->path);
    /* A rank that has no messages can only be completing a collective. */
    return gt_is_collective(call) || call->detail == GT_ROLE_FINALIZE ||
           !gt_map_get(&tracer->suspects.busiest_partner, wait->rank);
}

static void add_wait(struct tracer *tracer, struct gt_blame wait, const struct gt_rank *late)
{
    if (!late || !wait.ns || gt_index_of(tracer->run, late) == wait.rank)
        return;
    struct gt_wait_cause fresh = { .culprit = gt_index_of(tracer->run, late),
                                   .is_collective = waits_at_collective(tracer, &wait) };
    struct gt_wait_cause *cause =
        cause_for(tracer, site_key(tracer->run, &wait, fresh.culprit), fresh);
    cause->ns += wait.ns;
    gt_vec_add(&cause->waits, wait);
    struct upstream *upstream = &tracer->upstream.items[wait.rank];
    if (!cause->is_collective) {
        upstream->ns += wait.ns;
        upstream->culprit = wait.ns > upstream->longest_ns ? fresh.culprit : upstream->culprit;
        upstream->longest_ns = gt_max(upstream->longest_ns, wait.ns);
    }
}

static void add_waits_of(struct tracer *tracer, const struct gt_rank *rank)
{
    const struct gt_run *run = tracer->run;
    GT_VEC(uint64_t) left = { 0 };
    gt_vec_resize(&left, rank->paths.count);
    for (size_t path = 0; path < left.count; path++)
        if (gt_is_selected(run, rank, path))
            left.items[path] = gt_finished_wait_ns(rank, path);
    GT_EACH (delay, &rank->delays) {
        uint64_t ns = gt_min(delay->ns, left.items[delay->path]);
        left.items[delay->path] -= ns;
        add_wait(tracer, (struct gt_blame){ gt_index_of(run, rank), delay->path, ns, true },
                 gt_rank_numbered(run, delay->culprit));
    }
    for (uint32_t path = 0; path < left.count; path++)
        if (left.items[path])
            add_wait(tracer,
                     (struct gt_blame){ gt_index_of(run, rank), path, left.items[path], true },
                     gt_suspect(&tracer->suspects, rank, path));
    gt_vec_release(&left);
}

/* The one rank of three or more that does next to nothing, as the master of a task farm does. */
static const struct gt_rank *find_manager(const struct gt_run *run)
{
    const struct gt_rank *slowest = gt_slowest_rank(run);
    const struct gt_rank *manager = NULL;
    size_t idle = 0;
    GT_EACH (rank, &run->ranks) {
        if (gt_work_ns(rank, &rank->times) < gt_work_ns(slowest, &slowest->times) / 10) {
            manager = rank;
            idle++;
        }
    }
    return run->ranks.count >= 3 && idle == 1 ? manager : NULL;
}

static int longest_wait_first(const void *left, const void *right)
{
    const struct gt_blame *a = left;
    const struct gt_blame *b = right;
    return a->ns != b->ns ? GT_COMPARE(b->ns, a->ns) : GT_COMPARE(a->rank, b->rank);
}

static struct gt_blame median_by_weight(struct gt_wait_cause *cause)
{
    gt_vec_sort(&cause->waits, longest_wait_first);
    const struct gt_blame *wait = cause->waits.items;
    for (uint64_t sum_ns = wait->ns; sum_ns < cause->ns / 2; sum_ns += wait->ns)
        wait++;
    return *wait;
}

/* A delay passes from neighbour to neighbour. Far along such a chain lies the slowest rank. */
static bool explain_upstream(const struct tracer *tracer, struct gt_wait_cause *cause)
{
    const int max_hops = 8;
    uint32_t at = cause->culprit;
    for (int hop = 0; hop < max_hops; hop++) {
        if (tracer->upstream.items[at].ns < cause->typical.ns / 2)
            return false;
        at = tracer->upstream.items[at].culprit;
        if (gt_explain_lateness(tracer->run, cause, at))
            return true;
    }
    return gt_explain_lateness(tracer->run, cause,
                               gt_index_of(tracer->run, tracer->suspects.slowest));
}

/*
 * Late at a collective although it has no more to do: a message came late, and that is the cause.
 */
static bool only_passes_delay_on(const struct tracer *tracer, const struct gt_wait_cause *cause)
{
    const struct gt_rank *late = &tracer->run->ranks.items[cause->culprit];
    const struct gt_rank *waiter = &tracer->run->ranks.items[cause->typical.rank];
    uint64_t half_ns = cause->typical.ns / 2;
    return cause->is_collective && tracer->upstream.items[cause->culprit].ns > half_ns &&
           gt_work_ns(late, &late->times) < gt_work_ns(waiter, &waiter->times) + half_ns;
}

static void explain(const struct tracer *tracer, struct gt_wait_cause *cause)
{
    const struct gt_run *run = tracer->run;
    cause->typical = median_by_weight(cause);
    if (&run->ranks.items[cause->typical.rank] == tracer->manager && !cause->is_collective)
        cause->lateness = GT_LATE_BY_DESIGN;
    else if (only_passes_delay_on(tracer, cause))
        cause->lateness = explain_upstream(tracer, cause) ? cause->lateness : GT_LATE_FROM_WAITING;
    else if (!gt_explain_lateness(run, cause, cause->culprit))
        explain_upstream(tracer, cause);
    if (cause->lateness == GT_LATE_WITH_EQUAL_WORK || cause->lateness == GT_LATE_BY_DESIGN)
        cause->phase = cause->inner_phase = gt_main_phase(run, &run->ranks.items[cause->culprit]);
}

/* Chains that end at one rank and phase are one cause. */
static void merge_equal_causes(struct tracer *tracer)
{
    struct gt_run *run = tracer->run;
    __typeof__(run->wait_causes) parts = run->wait_causes;
    run->wait_causes = (__typeof__(parts)){ 0 };
    gt_map_clear(&tracer->causes);
    GT_EACH (part, &parts) {
        uint64_t key = gt_hash_pair(site_key(run, &part->typical, part->culprit),
                                    (uint64_t)part->phase << 8 | part->lateness);
        struct gt_wait_cause *cause = cause_for(tracer, key, *part);
        if (cause->waits.items == part->waits.items)
            continue;
        cause->ns += part->ns;
        gt_vec_append(&cause->waits, part->waits.items, part->waits.count);
        gt_vec_release(&part->waits);
    }
    gt_vec_release(&parts);
}

static int costliest_first(const void *left, const void *right)
{
    const struct gt_wait_cause *a = left;
    const struct gt_wait_cause *b = right;
    return a->ns != b->ns ? GT_COMPARE(b->ns, a->ns) : GT_COMPARE(a->culprit, b->culprit);
}

void gt_trace_waits(struct gt_run *run)
{
    if (!run->times.wait_ns)
        return;
    struct tracer tracer = { .run = run, .manager = find_manager(run) };
    gt_suspects_open(&tracer.suspects, run);
    gt_vec_resize(&tracer.upstream, run->ranks.count);
    GT_EACH (rank, &run->ranks)
        add_waits_of(&tracer, rank);
    GT_EACH (cause, &run->wait_causes)
        explain(&tracer, cause);
    gt_vec_sort(&run->wait_causes, costliest_first);
    merge_equal_causes(&tracer);
    gt_vec_sort(&run->wait_causes, costliest_first);
    gt_suspects_close(&tracer.suspects);
    gt_map_release(&tracer.causes);
    gt_vec_release(&tracer.upstream);
}
