/* A hash table from 64-bit keys to values other than 0. A zeroed one is empty. Not locked. */
#pragma once

#include "common/base/vec.h"

struct gt_map_slot {
    uint64_t key;
    uint64_t value;
};

struct gt_map {
    GT_VEC(struct gt_map_slot) slots; /* a power of two of them, at most half in use */
    size_t count;
};

static inline size_t gt_map_home(const struct gt_map *map, uint64_t key)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->slots.count - 1);
}

/* The key's slot, or the free one where it would go. The map must have slots. */
static inline struct gt_map_slot *gt_map_slot(const struct gt_map *map, uint64_t key)
{
    size_t at = gt_map_home(map, key);
    while (map->slots.items[at].value && map->slots.items[at].key != key)
        at = (at + 1) & (map->slots.count - 1);
    return &map->slots.items[at];
}

/* Returns 0 for a key that is absent. */
static inline uint64_t gt_map_get(const struct gt_map *map, uint64_t key)
{
    return map->count ? gt_map_slot(map, key)->value : 0;
}

/* Adds or replaces; a value of 0 removes. Returns false when memory runs out. */
bool gt_map_set(struct gt_map *map, uint64_t key, uint64_t value);
void gt_map_clear(struct gt_map *map);
void gt_map_release(struct gt_map *map);
