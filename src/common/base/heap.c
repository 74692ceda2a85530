#include "common/base/heap.h"

#include <stdlib.h>

void *gt_heap_resize(void *block, size_t size)
{
    return realloc(block, size);
}

void gt_heap_release(void *block)
{
    free(block);
}
