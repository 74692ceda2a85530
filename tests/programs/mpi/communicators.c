/* On three ranks, passes messages round communicators of every origin. */
#include "scenario.h"

static void pass_round(MPI_Comm comm, int count)
{
    int own;
    int size;
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    MPI_Sendrecv(outgoing, count, MPI_BYTE, (own + 1) % size, 0, incoming, count, MPI_BYTE,
                 MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
}

static void pass_round_copies(MPI_Comm reversed)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(reversed, &comm);
    pass_round(comm, 1);
    MPI_Comm_idup(reversed, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pass_round(comm, 2);
    MPI_Cart_create(reversed, 1, (int[]){ 3 }, (int[]){ 1 }, 0, &comm);
    pass_round(comm, 4);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &comm);
    pass_round(comm, 8);
}

static void pass_round_outer_ranks(void)
{
    MPI_Comm comm;
    MPI_Group world;
    MPI_Group outer;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){ 2, 0 }, &outer);
    MPI_Comm_create(WORLD, outer, &comm);
    pass_round(comm, 16);
    if (rank != 1) {
        MPI_Comm_create_group(WORLD, outer, 0, &comm);
        pass_round(comm, 32);
    }
    MPI_Group_free(&outer);
    MPI_Group_free(&world);
}

/* Rank 0 faces ranks 2 and 1, in that order, and sends to the second of them. */
static void send_between_groups(void)
{
    MPI_Comm group;
    MPI_Comm inter;
    MPI_Comm merged;
    MPI_Comm_split(WORLD, rank > 0, -rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, rank ? 0 : 2, 0, &inter);
    if (rank == 0)
        MPI_Send(outgoing, 64, MPI_BYTE, 1, 0, inter);
    if (rank == 1)
        MPI_Recv(incoming, 999, MPI_BYTE, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(inter, rank > 0, &merged);
    pass_round(merged, 128);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    pass_round_copies(reversed_world());
    pass_round_outer_ranks();
    send_between_groups();
    MPI_Sendrecv(outgoing, 256, MPI_BYTE, 0, 0, incoming, 256, MPI_BYTE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
