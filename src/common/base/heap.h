/* Where arrays get their memory. The preloaded library links its own, which avoids malloc. */
#pragma once

#include <stddef.h>

/* As realloc and free. */
void *gt_heap_resize(void *block, size_t size);
void gt_heap_release(void *block);
