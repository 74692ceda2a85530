/*
 * The library's arrays take whole pages from the kernel. A program may exit from a signal handler
 * that has interrupted malloc, and the last checkpoint must not wait for malloc's lock then.
 */
#include "common/base/heap.h"
#include "common/base/macros.h"

#include <string.h>
#include <sys/mman.h>

enum {
    SMALLEST_PAGE = 4096
};

struct header {
    _Alignas(64) size_t mapped;
};

void gt_heap_release(void *block)
{
    struct header *header = block;
    if (header)
        munmap(header - 1, header[-1].mapped);
}

void *gt_heap_resize(void *block, size_t size)
{
    size_t room = block ? ((struct header *)block)[-1].mapped - sizeof(struct header) : 0;
    if (size <= room)
        return block;
    size_t mapped = (sizeof(struct header) + size + SMALLEST_PAGE - 1) & -(size_t)SMALLEST_PAGE;
    struct header *header =
        mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (header == MAP_FAILED)
        return NULL;
    header->mapped = mapped;
    if (block)
        memcpy(header + 1, block, room);
    gt_heap_release(block);
    return header + 1;
}
