/* GPU work that waits for the sweep: given in any order, and taken earliest start first. */
#pragma once

#include "common/base/vec.h"

struct gt_work {
    uint64_t start;
    uint64_t end;
    uint32_t path;
};

/* Most work arrives in order, and is spared the cost of the heap. A zeroed queue is empty. */
struct gt_work_queue {
    GT_VEC(struct gt_work) in_order;
    size_t taken; /* from the front of in_order */
    GT_VEC(struct gt_work) heap;
};

static inline size_t gt_work_queue_count(const struct gt_work_queue *queue)
{
    return queue->in_order.count - queue->taken + queue->heap.count;
}

bool gt_work_queue_add(struct gt_work_queue *queue, struct gt_work work);
/* These two need a queue that is not empty. */
const struct gt_work *gt_work_queue_first(const struct gt_work_queue *queue);
struct gt_work gt_work_queue_take(struct gt_work_queue *queue);
/* to is zeroed or an earlier copy. */
bool gt_work_queue_copy(struct gt_work_queue *to, const struct gt_work_queue *from);
void gt_work_queue_release(struct gt_work_queue *queue);
