/* What each path's own time comes to, once samples and waits are taken into account. */
#include "common/base/clock.h"
#include "report/analyse/stages.h"

static uint64_t on_core_ns(const struct gt_path_totals *row)
{
    return gt_excess(row->charged_ns, row->blocked_ns);
}

/*
 * The clocks say how long the thread computed in each marked phase, and the samples taken there
 * say where. Samples miss time off the core, so that stays with the phase.
 */
void gt_share_samples(struct gt_rank *rank)
{
    struct share {
        size_t mark;
        uint64_t samples_left;
    };
    GT_VEC(struct share) shares = { 0 };
    const struct gt_path_totals *rows = rank->data.totals.paths.items;
    gt_vec_resize(&shares, rank->paths.count);
    for (size_t id = 0; id < shares.count; id++) {
        const struct gt_path *path = gt_path_of(rank, id);
        if (path->kind == GT_PATH_FRAME) {
            shares.items[id].mark = shares.items[path->parent].mark;
            shares.items[shares.items[id].mark].samples_left += rows[id].samples;
        } else if (path->kind == GT_PATH_MARK && path->state == GT_HOST_COMPUTE) {
            shares.items[id].mark = id;
        }
    }
    for (size_t id = 0; id < shares.count; id++) {
        struct share *mark = &shares.items[shares.items[id].mark];
        if (gt_path_of(rank, id)->kind != GT_PATH_FRAME || !rows[id].samples || !mark->samples_left)
            continue;
        uint64_t *shared_out = &rank->paths.items[shares.items[id].mark].shared_out_ns;
        uint64_t left_ns = on_core_ns(&rows[shares.items[id].mark]) - *shared_out;
        rank->paths.items[id].sampled_ns = (gt_wide)left_ns * rows[id].samples / mark->samples_left;
        *shared_out += rank->paths.items[id].sampled_ns;
        mark->samples_left -= rows[id].samples;
    }
    gt_vec_release(&shares);
}

struct gt_times gt_path_times(const struct gt_rank *rank, size_t id)
{
    const struct gt_path_totals *row = &rank->data.totals.paths.items[id];
    const struct gt_path_result *result = &rank->paths.items[id];
    uint64_t state = gt_path_of(rank, id)->state;
    struct gt_times times = { .blocked_ns = row->blocked_ns, .sampled_ns = result->sampled_ns };
    times.state_ns[state] = row->charged_ns - result->shared_out_ns - result->moved_ns;
    times.state_ns[GT_HOST_COMPUTE] += result->sampled_ns;
    times.state_ns[GT_TRANSFER] += row->migration_ns;
    times.state_ns[GT_COMMUNICATION] += result->moved_ns;
    times.wait_ns = gt_min(result->wait_ns + result->moved_ns, times.state_ns[GT_COMMUNICATION]);
    return times;
}
