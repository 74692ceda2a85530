/*
 * What every wrapper does around the real call. It keeps errno. Inlined in a wrapper, whose
 * procedure is a constant, only the steps for that procedure remain.
 */
#pragma once

#include "preload/probe/mpi/awaited.h"
#include "preload/probe/mpi/buffers.h"
#include "preload/probe/mpi/communicators.h"
#include "preload/probe/mpi/foreign.h"
#include "preload/probe/mpi/kinds.h"
#include "preload/probe/process.h"

GT_COLD void gt_pass_unrecorded(struct gt_mpi_call *call);

static const struct {
    void (*before)(struct gt_mpi_call *call);
    void (*after)(struct gt_mpi_call *call);
} gt_mpi_kinds[GT_MPI_KIND_COUNT] = {
    [GT_MPI_INIT] = { gt_before_init, gt_after_init },
    [GT_MPI_FINALIZE] = { gt_before_finalize, NULL },
    [GT_MPI_POINT_TO_POINT] = { gt_before_point_to_point, gt_after_point_to_point },
    [GT_MPI_SEND] = { NULL, gt_after_send },
    [GT_MPI_PROBE] = { gt_keep_status, gt_after_probe },
    [GT_MPI_POLL] = { NULL, gt_after_poll },
    [GT_MPI_COMPLETE] = { gt_before_request_call, gt_after_complete },
    [GT_MPI_START] = { gt_before_request_call, gt_after_start },
    [GT_MPI_FREE_REQUEST] = { gt_before_request_call, gt_after_free_request },
    [GT_MPI_COLLECTIVE] = { NULL, gt_after_collective },
    [GT_MPI_NEW_COMM] = { NULL, gt_after_new_comm },
    [GT_MPI_FREE_COMM] = { gt_before_free_comm, NULL },
    [GT_MPI_ONE_SIDED] = { NULL, gt_after_one_sided },
    [GT_MPI_FILE] = { gt_before_file, gt_after_file },
};

GT_INLINE bool gt_can_read_arguments(const struct gt_mpi_procedure *procedure)
{
    return gt_likely(atomic_load_explicit(&gt_mpi_is_open, memory_order_acquire)) ||
           procedure->kind == GT_MPI_INIT;
}

/* Freeing a communicator is collective, so it may overlap with these but with no collective. */
GT_INLINE bool gt_is_between_two_ranks(const struct gt_mpi_procedure *procedure)
{
    return procedure->kind == GT_MPI_POINT_TO_POINT || procedure->kind == GT_MPI_SEND ||
           procedure->kind == GT_MPI_PROBE;
}

/* Returns false if the call is not to be recorded: MPI made it itself, or nothing is traced. */
GT_INLINE bool gt_mpi_enter(struct gt_mpi_call *call, const struct gt_mpi_procedure *procedure,
                            gt_word *arguments, const void *hook_frame)
{
    if (gt_unlikely(!atomic_load_explicit(&gt_mpi_is_open, memory_order_acquire)) &&
        !gt_mpi_prepare(procedure))
        return false;
    struct gt_thread *thread = gt_this_thread();
    if (!thread)
        return false;
    call->procedure = procedure;
    call->arguments = arguments;
    call->thread = thread;
    if (gt_is_inside_call(thread, hook_frame)) {
        gt_pass_unrecorded(call);
        return false;
    }
    call->event =
        (struct gt_event){ .kind = GT_EVENT_CALL, .details = { .count = 1, .peer = GT_NO_PEER } };
    uint32_t path = call->event.path = gt_path_of_call(thread, &procedure->callee, hook_frame);
    if (gt_unlikely(gt_is_foreign_call(path, procedure, hook_frame))) {
        gt_pass_unrecorded(call);
        return false;
    }
    if (gt_is_between_two_ranks(procedure))
        call->comm = gt_unlikely(gt_mpi_has_threads) && procedure->comm
                         ? gt_comm_hold_if_known(gt_handle_argument(call, procedure->comm))
                         : NULL;
    if (gt_mpi_kinds[procedure->kind].before && gt_can_read_arguments(procedure))
        gt_mpi_kinds[procedure->kind].before(call);
    gt_publish_arguments(call, procedure, thread);
    call->event.start = gt_call_open(thread, path, hook_frame);
    if (gt_unlikely(procedure->kind == GT_MPI_ABORT))
        gt_process_aborting();
    return true;
}

GT_INLINE int gt_mpi_leave(struct gt_mpi_call *call, const struct gt_mpi_procedure *procedure,
                           int result)
{
    struct gt_event *event = &call->event;
    /* MPICH 5 returns from MPI_Abort, and is killed a moment later. The call stays the last one. */
    if (gt_unlikely(procedure->kind == GT_MPI_ABORT) && result == GT_MPI_SUCCESS)
        return result;
    uint64_t end = call->end = gt_ticks();
    call->result = result;

    /* After an error in one of several requests, the others may still have completed. */
    bool has_results = result == GT_MPI_SUCCESS || procedure->kind == GT_MPI_COMPLETE;
    if (gt_unlikely(result != GT_MPI_SUCCESS))
        event->details.flags = GT_FAILED;
    if (gt_mpi_kinds[procedure->kind].after && has_results && gt_can_read_arguments(procedure)) {
        int saved_errno = *call->thread->errno_location;
        gt_mpi_kinds[procedure->kind].after(call);
        if ((procedure->send.buffer || procedure->receive.buffer) && gt_unlikely(gt_on_mpi_buffer))
            gt_note_buffers(call);
        *call->thread->errno_location = saved_errno;
    }
    if (gt_is_between_two_ranks(procedure) && gt_unlikely(call->comm))
        gt_comm_drop(call->comm);
    gt_call_close(call->thread, event, end);
    return result;
}

/* The same two, out of line. */
bool gt_mpi_enter_any(struct gt_mpi_call *call, const struct gt_mpi_procedure *procedure,
                      gt_word *arguments, const void *hook_frame);
int gt_mpi_leave_any(struct gt_mpi_call *call, const struct gt_mpi_procedure *procedure,
                     int result);
