#include "preload/probe/mpi/buffers.h"

#include "preload/probe/mpi/datatypes.h"
#include "preload/probe/mpi/procedure.h"
#include "preload/record/facts.h"

enum {
    FEW_NUMBERS = 1024
};

_Atomic(enum gt_memory (*)(uintptr_t, enum gt_buffer_use)) gt_on_mpi_buffer;

static bool has_gaps(const struct gt_mpi_call *call, const struct gt_mpi_side *side)
{
    gt_word type = gt_argument(call, side->type);
    return gt_type_true_extent(type) > gt_type_size(type);
}

static void remark(const struct gt_mpi_call *call, enum gt_remark remark, uint64_t bytes)
{
    gt_lane_append(
        &call->thread->lane,
        (struct gt_event){ .kind = GT_EVENT_REMARK,
                           .start = call->end,
                           .path = call->event.path,
                           .details = { .tag = (int32_t)remark, .count = 1, .sent = bytes } });
}

/* Only a message's count and type are sure to mean something on every rank. */
static void note_side(const struct gt_mpi_call *call, const struct gt_mpi_side *side,
                      enum gt_buffer_use use, uint64_t bytes)
{
    bool is_message = call->procedure->callee.role == GT_ROLE_POINT_TO_POINT;
    if (!side->buffer || (side->peer && gt_int_argument(call, side->peer) == gt_abi.proc_null))
        return;
    if (is_message && !bytes)
        bytes = gt_block_bytes(call, side);
    gt_word address = gt_argument(call, side->buffer);
    if (!bytes || address == gt_abi.in_place)
        return;
    enum gt_memory memory =
        gt_on_mpi_buffer(address, is_message || bytes > FEW_NUMBERS ? use : GT_BUFFER_REDUCES);
    if (memory == GT_HOST_MEMORY)
        return;
    remark(call, memory == GT_DEVICE_MEMORY ? GT_REMARK_DEVICE_BUFFER : GT_REMARK_MANAGED_BUFFER,
           bytes);
    if (is_message && has_gaps(call, side))
        remark(call, GT_REMARK_STRIDED_BUFFER, bytes);
}

void gt_note_buffers(const struct gt_mpi_call *call)
{
    if (call->procedure->kind == GT_MPI_FILE)
        return;
    note_side(call, &call->procedure->send, GT_BUFFER_SENDS, call->event.details.sent);
    note_side(call, &call->procedure->receive, GT_BUFFER_RECEIVES, call->event.details.received);
}

void gt_note_mpi_cuda_support(void)
{
    int (*query)(void) = (int (*)(void))gt_mpi_find("MPIX_Query_cuda_support");
    enum gt_answer answer = !query ? GT_UNKNOWN : query() ? GT_YES : GT_NO;
    gt_facts_lock()->cuda.mpi_support = answer;
    gt_facts_unlock();
}
