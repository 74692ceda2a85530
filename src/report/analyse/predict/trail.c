#include "report/analyse/predict/trail.h"

#include "report/analyse/strings.h"

static void add(struct gt_map *sums, uint64_t key, uint64_t ns)
{
    struct gt_map_slot *slot = sums->count ? gt_map_slot(sums, key) : NULL;
    if (slot && slot->value && slot->value + ns)
        slot->value += ns;
    else
        gt_map_set(sums, key, gt_map_get(sums, key) + ns);
}

static void add_node(struct gt_map *sums, const struct gt_trail *node)
{
    GT_EACH (slot, &node->folded.slots)
        if (slot->value)
            add(sums, slot->key, slot->value);
    add(sums, node->key, (uint64_t)node->ns);
}

struct gt_trail *gt_trail_extend(struct gt_trail *trail, uint64_t key, int64_t ns)
{
    if (trail && trail->holders == 1) {
        add(&trail->folded, trail->key, (uint64_t)trail->ns);
        trail->key = key;
        trail->ns = ns;
        return trail;
    }
    struct gt_trail *next = gt_allocate(sizeof *next);
    *next = (struct gt_trail){ .earlier = trail, .holders = 1, .key = key, .ns = ns };
    if (trail) {
        trail->later ^= (uintptr_t)next;
        trail->continuations++;
    }
    return next;
}

struct gt_trail *gt_trail_hold(struct gt_trail *trail)
{
    if (trail)
        trail->holders++;
    return trail;
}

static void fold_into_continuation(struct gt_trail *node)
{
    struct gt_trail *next = (struct gt_trail *)node->later;
    if (node->folded.count > next->folded.count) {
        struct gt_map larger = node->folded;
        node->folded = next->folded;
        next->folded = larger;
    }
    add_node(&next->folded, node);
    next->earlier = node->earlier;
    if (node->earlier)
        node->earlier->later ^= (uintptr_t)node ^ (uintptr_t)next;
    gt_map_release(&node->folded);
    free(node);
}

void gt_trail_release(struct gt_trail *trail)
{
    while (trail && --trail->holders == 0) {
        struct gt_trail *earlier = trail->earlier;
        if (earlier) {
            earlier->later ^= (uintptr_t)trail;
            earlier->continuations--;
        }
        gt_map_release(&trail->folded);
        free(trail);
        trail = earlier;
    }
    if (trail && trail->holders == 1 && trail->continuations == 1)
        fold_into_continuation(trail);
}

struct gt_map gt_trail_sums(const struct gt_trail *trail)
{
    struct gt_map sums = { 0 };
    for (; trail; trail = trail->earlier)
        add_node(&sums, trail);
    return sums;
}
