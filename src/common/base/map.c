#include "common/base/map.h"

#include <string.h>

static bool grow(struct gt_map *map)
{
    struct gt_map larger = { .count = map->count };
    if (!gt_vec_resize(&larger.slots, gt_max(16, map->slots.count * 2)))
        return false;
    GT_EACH (slot, &map->slots)
        if (slot->value)
            *gt_map_slot(&larger, slot->key) = *slot;
    gt_vec_release(&map->slots);
    *map = larger;
    return true;
}

/* Later entries of the same run move back into the hole, so that no tombstone is needed. */
static void remove_key(struct gt_map *map, uint64_t key)
{
    if (!gt_map_get(map, key))
        return;
    struct gt_map_slot *slots = map->slots.items;
    size_t mask = map->slots.count - 1;
    size_t hole = (size_t)(gt_map_slot(map, key) - slots);
    for (size_t at = (hole + 1) & mask; slots[at].value; at = (at + 1) & mask) {
        if (((at - gt_map_home(map, slots[at].key)) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].value = 0;
    map->count--;
}

bool gt_map_set(struct gt_map *map, uint64_t key, uint64_t value)
{
    if (!value) {
        remove_key(map, key);
        return true;
    }
    if (map->count * 2 >= map->slots.count && !grow(map))
        return false;
    struct gt_map_slot *slot = gt_map_slot(map, key);
    map->count += !slot->value;
    *slot = (struct gt_map_slot){ key, value };
    return true;
}

void gt_map_clear(struct gt_map *map)
{
    if (map->count)
        memset(map->slots.items, 0, map->slots.count * sizeof(struct gt_map_slot));
    map->count = 0;
}

void gt_map_release(struct gt_map *map)
{
    gt_vec_release(&map->slots);
    map->count = 0;
}
