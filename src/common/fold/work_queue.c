#include "common/fold/work_queue.h"

#include <string.h>

/* Ties are broken too, so that the result does not depend on the order of the records. */
static bool starts_before(const struct gt_work *a, const struct gt_work *b)
{
    return a->start != b->start ? a->start < b->start : a->path < b->path;
}

static bool heap_push(struct gt_work_queue *queue, struct gt_work work)
{
    if (!gt_vec_add(&queue->heap, work))
        return false;
    struct gt_work *heap = queue->heap.items;
    size_t at = queue->heap.count - 1;
    for (; at > 0 && starts_before(&work, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = work;
    return true;
}

static struct gt_work heap_pop(struct gt_work_queue *queue)
{
    struct gt_work *heap = queue->heap.items;
    struct gt_work first = heap[0];
    size_t count = --queue->heap.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && starts_before(&heap[child + 1], &heap[child]);
        if (!starts_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static struct gt_work take_in_order(struct gt_work_queue *queue)
{
    struct gt_work *items = queue->in_order.items;
    struct gt_work first = items[queue->taken++];
    /* Closing up at a quarter bounds both the room wasted and the moves for each item. */
    if (queue->taken * 4 >= queue->in_order.count) {
        queue->in_order.count -= queue->taken;
        memmove(items, items + queue->taken, queue->in_order.count * sizeof *items);
        queue->taken = 0;
    }
    return first;
}

bool gt_work_queue_add(struct gt_work_queue *queue, struct gt_work work)
{
    size_t count = queue->in_order.count;
    if (count && starts_before(&work, &queue->in_order.items[count - 1]))
        return heap_push(queue, work);
    return gt_vec_add(&queue->in_order, work);
}

/* All of the heap starts before the last in order, so that list is the last to run out. */
const struct gt_work *gt_work_queue_first(const struct gt_work_queue *queue)
{
    const struct gt_work *first = &queue->in_order.items[queue->taken];
    return queue->heap.count && starts_before(queue->heap.items, first) ? queue->heap.items : first;
}

struct gt_work gt_work_queue_take(struct gt_work_queue *queue)
{
    return gt_work_queue_first(queue) == queue->heap.items ? heap_pop(queue) : take_in_order(queue);
}

bool gt_work_queue_copy(struct gt_work_queue *to, const struct gt_work_queue *from)
{
    to->taken = from->taken;
    if (gt_vec_copy(&to->in_order, &from->in_order) && gt_vec_copy(&to->heap, &from->heap))
        return true;
    gt_work_queue_release(to);
    return false;
}

void gt_work_queue_release(struct gt_work_queue *queue)
{
    gt_vec_release(&queue->in_order);
    gt_vec_release(&queue->heap);
    queue->taken = 0;
}
