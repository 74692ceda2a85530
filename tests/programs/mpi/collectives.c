/*
 * Every collective, in every form that the MPI has, on three ranks. A block is 5 integers; in a
 * vector, peer n has n + 1. Arguments that MPI ignores on a rank are junk there.
 */
#include "scenario.h"

enum {
    BLOCK = 5,
    STRIDE = 16,
    JUNK_COUNT = 12345,
};

#define JUNK_TYPE MPI_DATATYPE_NULL

static const item_count growing[] = { 1, 2, 3, 4 };
static const displacement places[] = { 0, STRIDE, 2 * STRIDE, 3 * STRIDE };
static const MPI_Aint byte_places[] = { 0, 64, 128, 192 };
static const displacement wide_places[] = { 0, 64, 128, 192 };
static MPI_Request request;

#ifdef HAVE_MPI_4
#define PERSISTENT(CALL, procedure, ...)                                                           \
    CALL(procedure, __VA_ARGS__, MPI_INFO_NULL, &request);                                         \
    MPI_Start(&request);                                                                           \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                                                         \
    MPI_Request_free(&request)
#else
#define PERSISTENT(...)
#endif

#define EVERY_FORM(blocking, immediate, ...)                                                       \
    COUNTED(MPI_##blocking, __VA_ARGS__);                                                          \
    COUNTED(MPI_##immediate, __VA_ARGS__, &request);                                               \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                                                         \
    PERSISTENT(COUNTED, MPI_##blocking##_init, __VA_ARGS__)

/* The arguments for one side of a collective. */
struct side {
    void *buffer;
    item_count block;
    item_count own; /* this rank's entry in the others' vectors */
    const item_count *counts;
    const displacement *places;
    MPI_Datatype type;
};

/* MPICH checks the buffer of a reduction even where it has no use for it. */
static const struct side ignored = {
    outgoing + 999, JUNK_COUNT, JUNK_COUNT, NULL, NULL, JUNK_TYPE
};

static struct side side_in(void *buffer, MPI_Comm comm)
{
    int own_rank;
    MPI_Comm_rank(comm, &own_rank);
    return (struct side){ buffer, BLOCK, own_rank + 1, growing, places, MPI_INT };
}

static struct side in_place_side(void)
{
    struct side side = ignored;
    side.buffer = MPI_IN_PLACE;
    return side;
}

/* whole is the root's side, and share each rank's own. */
static void rooted(struct side whole, struct side share, int root, MPI_Comm comm)
{
    EVERY_FORM(Scatter, Iscatter, whole.buffer, whole.block, whole.type, share.buffer, share.block,
               share.type, root, comm);
    EVERY_FORM(Scatterv, Iscatterv, whole.buffer, whole.counts, whole.places, whole.type,
               share.buffer, share.own, share.type, root, comm);
    EVERY_FORM(Gather, Igather, share.buffer, share.block, share.type, whole.buffer, whole.block,
               whole.type, root, comm);
    EVERY_FORM(Gatherv, Igatherv, share.buffer, share.own, share.type, whole.buffer, whole.counts,
               whole.places, whole.type, root, comm);
    EVERY_FORM(Reduce, Ireduce, share.buffer, whole.buffer, BLOCK, MPI_INT, MPI_SUM, root, comm);
    EVERY_FORM(Bcast, Ibcast, incoming, BLOCK, MPI_INT, root, comm);
}

static void unrooted(struct side from, MPI_Comm comm)
{
    EVERY_FORM(Allreduce, Iallreduce, from.buffer, incoming, BLOCK, MPI_INT, MPI_SUM, comm);
    EVERY_FORM(Allgather, Iallgather, from.buffer, from.block, from.type, incoming, BLOCK, MPI_INT,
               comm);
    EVERY_FORM(Allgatherv, Iallgatherv, from.buffer, from.own, from.type, incoming, growing, places,
               MPI_INT, comm);
    EVERY_FORM(Alltoall, Ialltoall, from.buffer, from.block, from.type, incoming, BLOCK, MPI_INT,
               comm);
}

static void within_one_group(void *from)
{
    EVERY_FORM(Reduce_scatter, Ireduce_scatter, from, incoming, growing, MPI_INT, MPI_SUM, WORLD);
    EVERY_FORM(Reduce_scatter_block, Ireduce_scatter_block, from, incoming, BLOCK, MPI_INT, MPI_SUM,
               WORLD);
    EVERY_FORM(Scan, Iscan, from, incoming, BLOCK, MPI_INT, MPI_SUM, WORLD);
    EVERY_FORM(Exscan, Iexscan, from, incoming, BLOCK, MPI_INT, MPI_SUM, WORLD);
}

/* Peer n is sent n + 1 items. Where types differ, rank 1's are doubles. */
static void vectors_to_all(void)
{
    const item_count own[] = { rank + 1, rank + 1, rank + 1 };
    const MPI_Datatype sent[] = { MPI_INT, MPI_DOUBLE, MPI_INT };
    const MPI_Datatype received[] = { sent[rank], sent[rank], sent[rank] };
    EVERY_FORM(Alltoallv, Ialltoallv, outgoing, growing, places, MPI_INT, incoming, own, places,
               MPI_INT, WORLD);
    EVERY_FORM(Alltoallw, Ialltoallw, outgoing, growing, wide_places, sent, incoming, own,
               wide_places, received, WORLD);
}

/* Ranks m and n swap m + n + 1 integers. */
static void vectors_in_place(void)
{
    const item_count counts[] = { rank + 1, rank + 2, rank + 3 };
    const MPI_Datatype types[] = { MPI_INT, MPI_INT, MPI_INT };
    EVERY_FORM(Alltoallv, Ialltoallv, MPI_IN_PLACE, NULL, NULL, JUNK_TYPE, incoming, counts, places,
               MPI_INT, WORLD);
    EVERY_FORM(Alltoallw, Ialltoallw, MPI_IN_PLACE, NULL, NULL, NULL, incoming, counts, wide_places,
               types, WORLD);
}

/* The root is rank 1. */
static void two_buffers(void)
{
    rooted(rank == 1 ? side_in(incoming, WORLD) : ignored, side_in(outgoing, WORLD), 1, WORLD);
    unrooted(side_in(outgoing, WORLD), WORLD);
    within_one_group(outgoing);
    vectors_to_all();
}

static void in_place(void)
{
    if (rank == 1)
        rooted(side_in(incoming, WORLD), in_place_side(), 1, WORLD);
    else
        rooted(ignored, side_in(outgoing, WORLD), 1, WORLD);
    unrooted(in_place_side(), WORLD);
    within_one_group(MPI_IN_PLACE);
    vectors_in_place();
}

static void barriers(void)
{
    MPI_Barrier(WORLD);
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    PERSISTENT(UNCOUNTED, MPI_Barrier_init, WORLD);
}

/* Ranks 0 and 1 face rank 2. */
static MPI_Comm two_against_one(void)
{
    MPI_Comm group;
    MPI_Comm inter;
    MPI_Comm_split(WORLD, rank == 2, rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, rank == 2 ? 0 : 2, 0, &inter);
    return inter;
}

/* The root is rank 2, alone in its group. */
static void between_groups(void)
{
    MPI_Comm inter = two_against_one();
    if (rank == 2)
        rooted(side_in(incoming, inter), ignored, MPI_ROOT, inter);
    else
        rooted(ignored, side_in(outgoing, inter), 0, inter);
    unrooted(side_in(outgoing, inter), inter);
    EVERY_FORM(Reduce_scatter_block, Ireduce_scatter_block, outgoing, incoming,
               rank == 2 ? 2 * BLOCK : BLOCK, MPI_INT, MPI_SUM, inter);
}

/* The root is rank 1, so rank 0 stands by. */
static void beside_the_root(void)
{
    MPI_Comm inter = two_against_one();
    if (rank == 2)
        rooted(ignored, side_in(outgoing, inter), 1, inter);
    else
        rooted(side_in(incoming, inter), ignored, rank == 1 ? MPI_ROOT : MPI_PROC_NULL, inter);
}

/* In a vector, every neighbour is sent 2 items. */
static void among_neighbours(MPI_Comm comm)
{
    const item_count twos[] = { 2, 2, 2, 2 };
    const MPI_Datatype types[] = { MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE };
    EVERY_FORM(Neighbor_allgather, Ineighbor_allgather, outgoing, BLOCK, MPI_INT, incoming, BLOCK,
               MPI_INT, comm);
    EVERY_FORM(Neighbor_allgatherv, Ineighbor_allgatherv, outgoing, 2, MPI_INT, incoming, twos,
               places, MPI_INT, comm);
    EVERY_FORM(Neighbor_alltoall, Ineighbor_alltoall, outgoing, BLOCK, MPI_INT, incoming, BLOCK,
               MPI_INT, comm);
    EVERY_FORM(Neighbor_alltoallv, Ineighbor_alltoallv, outgoing, twos, places, MPI_INT, incoming,
               twos, places, MPI_INT, comm);
    EVERY_FORM(Neighbor_alltoallw, Ineighbor_alltoallw, outgoing, twos, byte_places, types,
               incoming, twos, byte_places, types, comm);
}

static void open_row(void)
{
    MPI_Comm comm;
    MPI_Cart_create(WORLD, 1, (int[]){ 3 }, (int[]){ 0 }, 0, &comm);
    among_neighbours(comm);
}

/* Rank 0 is joined to the two others. */
static void star_graph(void)
{
    MPI_Comm comm;
    MPI_Graph_create(WORLD, 3, (int[]){ 2, 3, 4 }, (int[]){ 1, 2, 0, 0 }, 0, &comm);
    among_neighbours(comm);
}

/* Each rank sends to those above it. */
static void directed_graph(void)
{
    static const int ranks[] = { 0, 1, 2, 3 };
    static const int weights[] = { 1, 1 };
    MPI_Comm comm;
    MPI_Dist_graph_create_adjacent(WORLD, rank, ranks, weights, 2 - rank, ranks + rank + 1, weights,
                                   MPI_INFO_NULL, 0, &comm);
    among_neighbours(comm);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        { "two_buffers", two_buffers },
        { "in_place", in_place },
        { "barriers", barriers },
        { "between_groups", between_groups },
        { "beside_the_root", beside_the_root },
        { "open_row", open_row },
        { "star_graph", star_graph },
        { "directed_graph", directed_graph },
    };
    (void)count;
    return run_in_world(arguments, scenarios, COUNT(scenarios));
}
