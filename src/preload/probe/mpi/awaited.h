/*
 * Whom a call that may block is waiting for, so that a job that hangs can say so. The caller only
 * copies a few arguments; the fold thread works out what they mean.
 */
#pragma once

#include "preload/probe/mpi/procedure.h"

#define GT_PUBLISH(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

GT_INLINE void gt_publish_side(struct gt_open_side *open, const gt_word *arguments,
                               const struct gt_mpi_side *side)
{
    if (side->peer) {
        GT_PUBLISH(open->peer, (int32_t)arguments[side->peer - 1]);
        GT_PUBLISH(open->tag, (int32_t)arguments[side->tag - 1]);
    }
}

/* After the procedure's own preparations, and before the call is opened. */
GT_INLINE void gt_publish_arguments(const struct gt_mpi_call *call,
                                    const struct gt_mpi_procedure *procedure,
                                    struct gt_thread *thread)
{
    struct gt_open_arguments *open = &thread->open_arguments;
    if (procedure->kind == GT_MPI_COMPLETE) {
        GT_PUBLISH(open->procedure, procedure);
        if (!procedure->request_count)
            GT_PUBLISH(open->handle, call->handle);
    } else if (procedure->comm && !procedure->request) {
        GT_PUBLISH(open->procedure, procedure);
        GT_PUBLISH(open->handle, call->arguments[procedure->comm - 1]);
        gt_publish_side(&open->to, call->arguments, &procedure->send);
        gt_publish_side(&open->from, call->arguments, &procedure->receive);
        if (procedure->root)
            GT_PUBLISH(open->from.peer, gt_int_argument(call, procedure->root));
    }
}

/* A hook for each tick: puts what each thread awaits, and the communicators, among the facts. */
void gt_note_awaited(void);
