/*
 * A growable array of any type; a zeroed one is empty. Whatever may allocate yields false when
 * memory runs out and leaves the array as it was.
 */
#pragma once

#include "common/base/macros.h"

#include <stdlib.h>

#define GT_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

typedef GT_VEC(uint8_t) gt_bytes;

/* A program that cannot go on without memory sets this, and then need not check results. */
extern void (*gt_on_out_of_memory)(void);

/* These take the address of a GT_VEC; use the macros below. */
bool gt_vec_reserve_items(void *vec, size_t capacity, size_t item_size);
bool gt_vec_resize_items(void *vec, size_t count, size_t item_size);
bool gt_vec_append_items(void *vec, const void *items, size_t count, size_t item_size);
void gt_vec_release(void *vec);

#define GT_ITEM_SIZE(vec) sizeof(__typeof__((vec)->items[0]))

#define gt_vec_reserve(vec, wanted)                                                                \
    ((wanted) <= (vec)->capacity || gt_vec_reserve_items(vec, wanted, GT_ITEM_SIZE(vec)))

/* Added items are zeroed. */
#define gt_vec_resize(vec, wanted) gt_vec_resize_items(vec, wanted, GT_ITEM_SIZE(vec))

#define gt_vec_append(vec, first, number) gt_vec_append_items(vec, first, number, GT_ITEM_SIZE(vec))

#define gt_vec_add(vec, item)                                                                      \
    __extension__({                                                                                \
        __typeof__((vec)->items[0]) added_ = (item);                                               \
        bool has_room_ = gt_vec_reserve(vec, (vec)->count + 1);                                    \
        if (has_room_)                                                                             \
            (vec)->items[(vec)->count++] = added_;                                                 \
        has_room_;                                                                                 \
    })

#define gt_vec_copy(to, from) ((to)->count = 0, gt_vec_append(to, (from)->items, (from)->count))

#define gt_vec_sort(vec, compare)                                                                  \
    ((vec)->count ? qsort((vec)->items, (vec)->count, GT_ITEM_SIZE(vec), compare) : (void)0)

/* NOLINTBEGIN(bugprone-macro-parentheses): item is a declarator. */
#define GT_EACH(item, vec)                                                                         \
    for (__typeof__((vec)->items[0]) *item = (vec)->items;                                         \
         (vec)->count && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
