#include "report/analyse/hidden.h"

#include <string.h>

enum {
    MAX_RECENT = 1 << 19
};

static void note_hidden(void *listener, uint64_t start, uint64_t end)
{
    gt_ranges *recent = &((struct gt_hidden *)listener)->recent;
    if (recent->count == MAX_RECENT) {
        recent->count /= 2;
        memmove(recent->items, recent->items + recent->count,
                recent->count * sizeof *recent->items);
    }
    struct gt_range last =
        recent->count ? recent->items[recent->count - 1] : (struct gt_range){ 0 };
    if (recent->count && last.end == start)
        recent->items[recent->count - 1].end = end;
    else
        gt_vec_add(recent, ((struct gt_range){ start, end, last.value + last.end - last.start }));
}

struct gt_hidden *gt_hidden_open(const struct gt_rank *rank)
{
    bool has_any = false;
    for (size_t id = 0; id < rank->paths.count; id++)
        has_any |= rank->data.totals.paths.items[id].hidden_ns &&
                   gt_path_of(rank, id)->state == GT_COMMUNICATION;
    if (!has_any)
        return NULL;
    struct gt_hidden *hidden = gt_allocate(sizeof *hidden);
    gt_replay_open(&hidden->replay, rank);
    gt_fold_init(&hidden->fold, &rank->data.names, GT_SECOND);
    hidden->fold.sweep.on_hidden = note_hidden;
    hidden->fold.sweep.listener = hidden;
    return hidden;
}

static void fold_until(struct gt_hidden *hidden, uint64_t ns)
{
    struct gt_event event;
    while (!hidden->has_ended && hidden->fold.sweep.totals.overall.wall_ns < ns) {
        hidden->has_ended = !gt_replay_next(&hidden->replay, &event);
        if (!hidden->has_ended) {
            gt_fold_event(&hidden->fold, &event);
            continue;
        }
        /* A view sweeps the backlog that is left. */
        struct gt_sweep view = { .on_hidden = note_hidden, .listener = hidden };
        gt_fold_view(&hidden->fold, hidden->replay.rank->data.process.complete, &view);
        gt_sweep_release(&view);
    }
}

static uint64_t hidden_before(const struct gt_hidden *hidden, uint64_t ns)
{
    const struct gt_range *range = gt_ranges_last_from(&hidden->recent, ns);
    if (!range)
        return hidden->recent.count ? hidden->recent.items[0].value : 0;
    return range->value + gt_min(ns, range->end) - range->start;
}

uint64_t gt_hidden_between(struct gt_hidden *hidden, uint64_t start_ns, uint64_t end_ns)
{
    if (!hidden)
        return 0;
    fold_until(hidden, end_ns);
    return hidden_before(hidden, end_ns) - hidden_before(hidden, start_ns);
}

void gt_hidden_close(struct gt_hidden *hidden)
{
    if (!hidden)
        return;
    gt_replay_close(&hidden->replay);
    gt_fold_release(&hidden->fold);
    gt_vec_release(&hidden->recent);
    free(hidden);
}
