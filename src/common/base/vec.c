#include "common/base/vec.h"

#include "common/base/heap.h"

#include <string.h>

/* Every GT_VEC has this layout. It is copied in and out, to stay within the aliasing rules. */
typedef GT_VEC(char) any_vec;

void (*gt_on_out_of_memory)(void);

static any_vec load(const void *vec)
{
    any_vec any;
    memcpy(&any, vec, sizeof any);
    return any;
}

bool gt_vec_reserve_items(void *vec, size_t capacity, size_t item_size)
{
    any_vec any = load(vec);
    if (capacity <= any.capacity)
        return true;
    any.capacity = gt_max(capacity, gt_max(8, any.capacity * 2));
    bool is_absurd = any.capacity > PTRDIFF_MAX / item_size;
    any.items = is_absurd ? NULL : gt_heap_resize(any.items, any.capacity * item_size);
    if (!any.items) {
        if (gt_on_out_of_memory)
            gt_on_out_of_memory();
        return false;
    }
    memcpy(vec, &any, sizeof any);
    return true;
}

bool gt_vec_resize_items(void *vec, size_t count, size_t item_size)
{
    if (!gt_vec_reserve_items(vec, count, item_size))
        return false;
    any_vec any = load(vec);
    if (count > any.count)
        memset(any.items + any.count * item_size, 0, (count - any.count) * item_size);
    any.count = count;
    memcpy(vec, &any, sizeof any);
    return true;
}

bool gt_vec_append_items(void *vec, const void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return true;
    if (!gt_vec_reserve_items(vec, load(vec).count + count, item_size))
        return false;
    any_vec any = load(vec);
    memcpy(any.items + any.count * item_size, items, count * item_size);
    any.count += count;
    memcpy(vec, &any, sizeof any);
    return true;
}

void gt_vec_release(void *vec)
{
    gt_heap_release(load(vec).items);
    memset(vec, 0, sizeof(any_vec));
}
