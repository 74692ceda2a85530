/*
 * A collective's bytes are what this rank gives and what it gets, its own share included, with
 * or without MPI_IN_PLACE. They are not what crosses the network, which only MPI knows.
 */
#include "preload/probe/mpi/kinds.h"
#include "preload/probe/mpi/requests.h"

/* The peers that one side's blocks go to or come from. */
struct peers {
    int count;
    uint64_t absent; /* a bit for each neighbour beyond the edge of a Cartesian grid */
};

static bool is_absent(struct peers peers, int peer)
{
    return peer < 64 && (peers.absent >> peer & 1);
}

static int present_count(struct peers peers)
{
    return peers.count - __builtin_popcountll(peers.absent);
}

static struct peers cartesian_neighbours(gt_word handle)
{
    int dimensions = 0;
    gt_pmpi.Cartdim_get(handle, &dimensions);
    struct peers peers = { .count = 2 * dimensions };
    for (int axis = 0; axis < dimensions && axis < 32; axis++) {
        int ends[2];
        gt_pmpi.Cart_shift(handle, axis, 1, &ends[0], &ends[1]);
        for (int end = 0; end < 2; end++)
            peers.absent |= (uint64_t)(ends[end] == gt_abi.proc_null) << (2 * axis + end);
    }
    return peers;
}

static struct peers peers_of(const struct gt_mpi_call *call, const struct gt_comm *comm,
                             bool is_sending)
{
    if (!call->procedure->is_neighbourly)
        return (struct peers){ .count = comm->peer_count };
    gt_word handle = gt_argument(call, call->procedure->comm);
    int topology = 0;
    int in = 0;
    int out = 0;
    int is_weighted;
    gt_pmpi.Topo_test(handle, &topology);
    if (topology == gt_abi.cartesian)
        return cartesian_neighbours(handle);
    if (topology == gt_abi.graph)
        gt_pmpi.Graph_neighbors_count(handle, comm->rank, is_sending ? &out : &in);
    else
        gt_pmpi.Dist_graph_neighbors_count(handle, &in, &out, &is_weighted);
    return (struct peers){ .count = is_sending ? out : in };
}

static int64_t count_at(const struct gt_mpi_call *call, const struct gt_mpi_side *side, int peer)
{
    const void *counts = gt_pointer_argument(call, side->count);
    return call->procedure->is_large ? ((const int64_t *)counts)[peer]
                                     : ((const int *)counts)[peer];
}

static uint64_t vector_bytes(const struct gt_mpi_call *call, const struct gt_mpi_side *side,
                             struct peers peers)
{
    int64_t items = 0;
    uint64_t bytes = 0;
    for (int peer = 0; peer < peers.count; peer++) {
        int64_t count = is_absent(peers, peer) ? 0 : count_at(call, side, peer);
        if (side->shape == GT_TYPED_VECTOR)
            bytes += gt_mpi_bytes(count, gt_handle_at(gt_pointer_argument(call, side->type), peer));
        else
            items += count;
    }
    return bytes + gt_mpi_bytes(items, gt_argument(call, side->type));
}

static uint64_t own_block_bytes(const struct gt_mpi_call *call, const struct gt_mpi_side *side,
                                const struct gt_comm *comm)
{
    if (side->shape == GT_VECTOR || side->shape == GT_OWN_ENTRY)
        return gt_mpi_bytes(count_at(call, side, comm->rank), gt_argument(call, side->type));
    return gt_block_bytes(call, side);
}

static uint64_t side_bytes(const struct gt_mpi_call *call, const struct gt_mpi_side *side,
                           const struct gt_comm *comm)
{
    bool is_local = side->shape == GT_BLOCK_PER_LOCAL || side->shape == GT_LOCAL_VECTOR;
    struct peers peers = is_local ? (struct peers){ .count = comm->size }
                                  : peers_of(call, comm, side == &call->procedure->send);
    int present = present_count(peers);
    if (!present)
        return 0;
    if (side->shape == GT_ONE_BLOCK || side->shape == GT_OWN_ENTRY)
        return own_block_bytes(call, side, comm);
    if (side->shape == GT_BLOCK_PER_PEER || side->shape == GT_BLOCK_PER_LOCAL)
        return gt_block_bytes(call, side) * (uint64_t)present;
    return vector_bytes(call, side, peers);
}

/* With MPI_IN_PLACE a side's own count and type are junk, unless the other side shares them. */
static uint64_t moved_bytes(const struct gt_mpi_call *call, const struct gt_mpi_side *side,
                            const struct gt_mpi_side *other, const struct gt_comm *comm)
{
    if (!side->buffer)
        return 0;
    if (gt_argument(call, side->buffer) != gt_abi.in_place || side->count == other->count)
        return side_bytes(call, side, comm);
    return side->shape == GT_ONE_BLOCK ? own_block_bytes(call, other, comm)
                                       : side_bytes(call, other, comm);
}

struct part {
    bool sends;
    bool receives;
};

/* Only the arguments of the sides that this rank takes part in may be read. */
static struct part part_of(const struct gt_mpi_call *call, const struct gt_comm *comm)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    if (!procedure->root)
        return (struct part){ true, !procedure->is_exclusive || comm->rank > 0 };
    int root = gt_int_argument(call, procedure->root);
    bool is_root = root == (comm->is_inter ? gt_abi.root : comm->rank);
    /* A root also gives or gets a share of its own, except in a broadcast. */
    bool has_share = comm->is_inter
                         ? root >= 0
                         : !is_root || procedure->send.buffer != procedure->receive.buffer;
    if (procedure->callee.role == GT_ROLE_ONE_TO_ALL)
        return (struct part){ .sends = is_root, .receives = has_share };
    return (struct part){ .sends = has_share, .receives = is_root };
}

/* The size that all of the ranks have in common, so that their durations can be compared. */
static uint64_t common_bytes(const struct gt_mpi_call *call)
{
    const struct gt_details *details = &call->event.details;
    uint64_t share =
        call->procedure->callee.role == GT_ROLE_ONE_TO_ALL ? details->received : details->sent;
    return call->procedure->root && share ? share : gt_max(details->sent, details->received);
}

static int32_t root_in_world(const struct gt_mpi_call *call, struct gt_comm *comm)
{
    if (!call->procedure->root)
        return GT_NO_PEER;
    int root = gt_int_argument(call, call->procedure->root);
    return comm->is_inter && root == gt_abi.root ? gt_own_world_rank : gt_world_rank(comm, root);
}

void gt_after_collective(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    struct gt_details *details = &call->event.details;
    struct gt_comm *comm = gt_comm_find(gt_handle_argument(call, procedure->comm));
    if (!comm)
        return;
    struct part part = part_of(call, comm);
    if (part.sends)
        details->sent = moved_bytes(call, &procedure->send, &procedure->receive, comm);
    if (part.receives)
        details->received = moved_bytes(call, &procedure->receive, &procedure->send, comm);
    details->group = comm->identity;
    details->peer = root_in_world(call, comm);
    details->tag = comm->size + (comm->is_inter ? comm->peer_count : 0);
    details->flags |= GT_COLLECTIVE | (comm->is_inter ? GT_BETWEEN_GROUPS : 0);
    details->size_class = gt_size_class(common_bytes(call));
    if (procedure->request)
        gt_request_post(call, NULL);
}
