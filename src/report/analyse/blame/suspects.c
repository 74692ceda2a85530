/* Totals hold no partners, but the rank that others wait for waits least and works most. */
#include "common/base/hash.h"
#include "report/analyse/blame/blame.h"

static const struct gt_rank *rank_in(const struct gt_suspects *suspects, const struct gt_map *map,
                                     uint64_t key)
{
    uint64_t entry = gt_map_get(map, key);
    return entry ? &suspects->run->ranks.items[entry - 1] : NULL;
}

/* Returns the less busy of the two, which has no place in the map, or NULL. */
static const struct gt_rank *keep_busier(struct gt_suspects *suspects, struct gt_map *map,
                                         uint64_t key, const struct gt_rank *rank)
{
    const struct gt_rank *holder = rank_in(suspects, map, key);
    if (!rank || holder == rank)
        return NULL;
    if (holder && gt_work_ns(holder, &holder->times) >= gt_work_ns(rank, &rank->times))
        return rank;
    gt_map_set(map, key, gt_index_of(suspects->run, rank) + 1);
    return holder;
}

static uint64_t path_key(const struct gt_suspects *suspects, const struct gt_rank *rank,
                         size_t path)
{
    return (uint64_t)gt_index_of(suspects->run, rank) << 32 | path;
}

static uint64_t call_key(const struct gt_rank *rank, size_t path, uint64_t group)
{
    const struct gt_path_result *result = &rank->paths.items[path];
    return gt_hash_pair(gt_hash_pair(group, result->phase), result->place.line);
}

static void note_collective(struct gt_suspects *suspects, const struct gt_rank *rank,
                            const struct gt_wait_totals *row)
{
    uint64_t key = call_key(rank, row->path, row->group);
    uint64_t ns = rank->data.totals.paths.items[row->path].elapsed_ns;
    if (ns < gt_map_get(&suspects->least_ns, key) - 1) {
        gt_map_set(&suspects->least_ns, key, ns + 1);
        gt_map_set(&suspects->least_at_call, key, gt_index_of(suspects->run, rank) + 1);
    }
    gt_map_set(&suspects->group_of_path, path_key(suspects, rank, row->path), row->group + 1);
    keep_busier(suspects, &suspects->runner_up_in_group, row->group,
                keep_busier(suspects, &suspects->busiest_in_group, row->group, rank));
}

void gt_suspects_open(struct gt_suspects *suspects, const struct gt_run *run)
{
    *suspects = (struct gt_suspects){ .run = run, .slowest = gt_slowest_rank(run) };
    suspects->last_to_finish = gt_last_to_finalize(run).rank;
    GT_EACH (rank, &run->ranks) {
        GT_EACH (row, &rank->data.totals.waits)
            if (gt_is_collective(gt_path_of(rank, row->path)))
                note_collective(suspects, rank, row);
        GT_EACH (message, &rank->data.totals.messages) {
            const struct gt_rank *peer = gt_rank_numbered(run, message->peer);
            if (peer && peer != rank) {
                keep_busier(suspects, &suspects->busiest_partner, gt_index_of(run, rank), peer);
                keep_busier(suspects, &suspects->busiest_partner, gt_index_of(run, peer), rank);
            }
        }
    }
}

static const struct gt_rank *suspect_at_collective(const struct gt_suspects *suspects,
                                                   const struct gt_rank *rank, size_t path)
{
    uint64_t group = gt_map_get(&suspects->group_of_path, path_key(suspects, rank, path)) - 1;
    /* All but the root leave a reduction at once, late or not. */
    const struct gt_rank *suspect =
        gt_path_of(rank, path)->detail == GT_ROLE_ALL_TO_ONE
            ? rank
            : rank_in(suspects, &suspects->least_at_call, call_key(rank, path, group));
    if (suspect == rank)
        suspect = rank_in(suspects, &suspects->busiest_in_group, group);
    return suspect == rank ? rank_in(suspects, &suspects->runner_up_in_group, group) : suspect;
}

const struct gt_rank *gt_suspect(const struct gt_suspects *suspects, const struct gt_rank *rank,
                                 size_t path)
{
    const struct gt_run *run = suspects->run;
    const struct gt_rank *suspect;
    if (gt_path_of(rank, path)->detail == GT_ROLE_FINALIZE)
        suspect = &run->ranks.items[suspects->last_to_finish];
    else if (gt_is_collective(gt_path_of(rank, path)))
        suspect = suspect_at_collective(suspects, rank, path);
    else
        suspect = rank_in(suspects, &suspects->busiest_partner, gt_index_of(run, rank));
    if (!suspect)
        suspect = suspects->slowest;
    return suspect == rank ? NULL : suspect;
}

void gt_suspects_close(struct gt_suspects *suspects)
{
    gt_map_release(&suspects->least_at_call);
    gt_map_release(&suspects->busiest_in_group);
    gt_map_release(&suspects->runner_up_in_group);
    gt_map_release(&suspects->busiest_partner);
    gt_map_release(&suspects->group_of_path);
    gt_map_release(&suspects->least_ns);
}
