#include "report/analyse/hot_spots.h"

#include "common/base/hash.h"

#include <string.h>

void gt_hot_spots_add(struct gt_hot_spots *hot, const struct gt_place *place, uint64_t lead_ns,
                      uint64_t worker_ns)
{
    if (!lead_ns && !worker_ns)
        return;
    uint64_t key =
        gt_hash_pair(gt_hash_pair((uintptr_t)place->function, (uintptr_t)place->file), place->line);
    if (!gt_map_get(&hot->places, key)) {
        gt_vec_add(&hot->spots, ((struct gt_hot_spot){ .function = place->function,
                                                       .file = place->file[0] ? place->file : NULL,
                                                       .line = place->line }));
        gt_map_set(&hot->places, key, hot->spots.count);
    }
    struct gt_hot_spot *spot = &hot->spots.items[gt_map_get(&hot->places, key) - 1];
    spot->lead_ns += lead_ns;
    spot->worker_ns += worker_ns;
}

static int hottest_first(const void *left, const void *right)
{
    const struct gt_hot_spot *a = left;
    const struct gt_hot_spot *b = right;
    int order = GT_COMPARE(b->lead_ns + b->worker_ns, a->lead_ns + a->worker_ns);
    if (!order)
        order = strcmp(a->function, b->function);
    return order ? order : GT_COMPARE(a->line, b->line);
}

void gt_hot_spots_finish(struct gt_hot_spots *hot, struct gt_run *run)
{
    gt_vec_sort(&hot->spots, hottest_first);
    gt_vec_copy(&run->hot_spots, &hot->spots);
    gt_vec_release(&hot->spots);
    gt_map_release(&hot->places);
}
