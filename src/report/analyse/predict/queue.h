/* A first-in, first-out queue of any type. It is also a GT_VEC, whose live items start at first. */
#pragma once

#include "common/base/vec.h"

#include <string.h>

#define GT_QUEUE(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
        size_t first;                                                                              \
        size_t dropped; /* items[i] is the one that was added as number dropped + i */             \
    }

#define gt_queue_length(queue) ((queue)->count - (queue)->first)
/* NULL if it is empty. */
#define gt_queue_head(queue) (gt_queue_length(queue) ? &(queue)->items[(queue)->first] : NULL)
#define gt_queue_pop(queue)                                                                        \
    gt_queue_drop((queue)->items, GT_ITEM_SIZE(queue), &(queue)->count, &(queue)->first,           \
                  &(queue)->dropped)

static inline void gt_queue_drop(void *items, size_t size, size_t *count, size_t *first,
                                 size_t *dropped)
{
    if (++*first * 4 < *count * 3)
        return;
    *count -= *first;
    memmove(items, (char *)items + *first * size, *count * size);
    *dropped += *first;
    *first = 0;
}
