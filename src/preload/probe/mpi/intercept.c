#include "preload/probe/mpi/intercept.h"

/* A callback or another tool may free what we saw made, and MPI then gives its handle out again. */
void gt_pass_unrecorded(struct gt_mpi_call *call)
{
    uint8_t kind = call->procedure->kind;
    if (kind == GT_MPI_ABORT)
        gt_process_aborting();
    else if (kind == GT_MPI_FREE_COMM && gt_mpi_is_open)
        gt_before_free_comm(call);
    else if (kind == GT_MPI_FREE_REQUEST && gt_mpi_is_open)
        gt_before_unrecorded_free_request(call);
}

bool gt_mpi_enter_any(struct gt_mpi_call *call, const struct gt_mpi_procedure *procedure,
                      gt_word *arguments, const void *hook_frame)
{
    return gt_mpi_enter(call, procedure, arguments, hook_frame);
}

int gt_mpi_leave_any(struct gt_mpi_call *call, const struct gt_mpi_procedure *procedure, int result)
{
    return gt_mpi_leave(call, procedure, result);
}
