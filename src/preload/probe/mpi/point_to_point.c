/* Sends, receives and probes. */
#include "preload/probe/mpi/kinds.h"
#include "preload/probe/mpi/requests.h"

/* Matched messages share the table of requests, under keys that no request has. */
static gt_word message_key(gt_word handle)
{
    return ~handle;
}

void gt_before_point_to_point(struct gt_mpi_call *call)
{
    gt_keep_status(call);
    if (call->procedure->message) {
        call->handle = gt_handle_behind(call, call->procedure->message);
        call->posted_before = gt_latest_request_number();
    }
}

static struct gt_comm *comm_of(const struct gt_mpi_call *call)
{
    return call->comm ? call->comm : gt_comm_find(gt_handle_argument(call, call->procedure->comm));
}

static bool has_peer(const struct gt_mpi_call *call, const struct gt_mpi_side *side)
{
    return side->peer && gt_int_argument(call, side->peer) != gt_abi.proc_null;
}

static struct gt_details envelope(struct gt_comm *comm, int peer, int tag, uint16_t flags)
{
    return (struct gt_details){ .count = 1,
                                .group = comm->identity,
                                .peer = gt_world_rank(comm, peer),
                                .tag = tag,
                                .flags = flags };
}

/* A partitioned request is one message, and its count is always an MPI_Count. */
static uint64_t message_bytes(const struct gt_mpi_call *call, const struct gt_mpi_side *side)
{
    uint8_t partitions = call->procedure->partitions;
    return gt_block_bytes(call, side) * (partitions ? gt_int_argument(call, partitions) : 1);
}

static struct gt_details describe_send(const struct gt_mpi_call *call, struct gt_comm *comm)
{
    const struct gt_mpi_side *side = &call->procedure->send;
    struct gt_details details = envelope(comm, gt_int_argument(call, side->peer),
                                         gt_int_argument(call, side->tag), GT_SENDS);
    details.sent = message_bytes(call, side);
    details.size_class = gt_size_class(details.sent);
    return details;
}

static void add_arrival(struct gt_mpi_call *call)
{
    struct gt_details *details = &call->event.details;
    details->received = gt_status_bytes(gt_pointer_argument(call, call->procedure->status));
    details->size_class = gt_size_class(details->received);
}

static struct gt_details envelope_from_status(const struct gt_mpi_call *call, struct gt_comm *comm,
                                              uint16_t flags)
{
    const struct gt_status_fields *fields =
        gt_status_fields(gt_pointer_argument(call, call->procedure->status));
    return envelope(comm, fields->source, fields->tag, flags);
}

static void post_receive(struct gt_mpi_call *call, struct gt_comm *comm)
{
    const struct gt_mpi_side *side = &call->procedure->receive;
    int source = gt_int_argument(call, side->peer);
    int tag = gt_int_argument(call, side->tag);
    call->event.details = envelope(comm, source, tag == gt_abi.any_tag ? GT_ANY : tag, GT_RECEIVES);
    if (source == gt_abi.any_source)
        call->event.details.peer = GT_ANY;
    gt_request_post(call, source == gt_abi.any_source ? comm : NULL);
}

/* MPI_Mrecv names no communicator, so the envelope was saved at the probe. */
static void receive_matched(struct gt_mpi_call *call)
{
    struct gt_request matched;
    if (!gt_request_take(message_key(call->handle), call->posted_before, &matched))
        return;
    call->event.details = matched.details;
    if (call->procedure->request)
        gt_request_post(call, NULL);
    else
        add_arrival(call);
}

void gt_after_send(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    if (!has_peer(call, &procedure->send))
        return;
    struct gt_comm *comm = comm_of(call);
    if (!comm)
        return;
    call->event.details = describe_send(call, comm);
    if (procedure->request)
        gt_request_post(call, NULL);
}

void gt_after_point_to_point(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    bool sends = has_peer(call, &procedure->send);
    bool receives = has_peer(call, &procedure->receive);
    if (procedure->message)
        receive_matched(call);
    struct gt_comm *comm = sends || receives ? comm_of(call) : NULL;
    if (!comm)
        return;

    if (sends && receives) {
        struct gt_details sent = describe_send(call, comm);
        sent.count = 0;
        gt_record_message(call, call->event.path, 0, sent);
    }
    if (receives && procedure->request) {
        post_receive(call, comm);
    } else if (receives) {
        call->event.details = envelope_from_status(call, comm, GT_RECEIVES);
        add_arrival(call);
    } else {
        gt_after_send(call);
    }
}

void gt_after_probe(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    struct gt_details *details = &call->event.details;
    if (procedure->flag && !gt_int_behind(call, procedure->flag)) {
        gt_note_empty_poll(call);
        return;
    }
    struct gt_comm *comm = comm_of(call);
    if (!comm || !has_peer(call, &procedure->receive))
        return;
    *details = envelope_from_status(call, comm, 0);
    details->size_class = GT_SIZE_CLASS_POLL;
    if (procedure->message) {
        struct gt_request matched = { .details = envelope_from_status(call, comm, GT_RECEIVES),
                                      .number = gt_next_request_number() };
        gt_request_add(message_key(gt_handle_behind(call, procedure->message)), matched);
    }
}
