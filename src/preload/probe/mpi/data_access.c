/* One-sided communication and MPI-IO. A put or a write is sent; a get or a read is received. */
#include "preload/probe/mpi/kinds.h"

#include <string.h>

static void count_requested(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    if (procedure->send.count)
        call->event.details.sent = gt_block_bytes(call, &procedure->send);
    if (procedure->receive.count)
        call->event.details.received = gt_block_bytes(call, &procedure->receive);
}

void gt_after_one_sided(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    struct gt_details *details = &call->event.details;
    const struct gt_mpi_side *side =
        procedure->receive.type ? &procedure->receive : &procedure->send;
    if (gt_int_argument(call, side->peer) == gt_abi.proc_null)
        return;
    /* An atomic operation has no count. With MPI_NO_OP, what it would send may be junk. */
    uint64_t bytes =
        side->count ? gt_block_bytes(call, side) : gt_mpi_bytes(1, gt_argument(call, side->type));
    bool only_fetches =
        procedure->operation && gt_handle_argument(call, procedure->operation) == gt_abi.no_op;
    details->received = procedure->receive.type ? bytes : 0;
    details->sent = procedure->send.type && !only_fetches ? bytes : 0;
}

/* Zeroed, because not every MPI fills in a file status on every path. */
void gt_before_file(struct gt_mpi_call *call)
{
    memset(call->status, 0, sizeof call->status);
    if (call->procedure->receive.count)
        gt_keep_status(call);
}

void gt_after_file(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    struct gt_details *details = &call->event.details;
    count_requested(call);
    /* A read stops short at the end of the file. */
    if (procedure->receive.count && procedure->status)
        details->received = gt_min(details->received,
                                   gt_status_bytes(gt_pointer_argument(call, procedure->status)));
}
