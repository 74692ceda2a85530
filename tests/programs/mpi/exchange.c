/* The exchange between two ranks that exchange.cpp, exchange.F90 and exchange.py also make. */
#include <mpi.h>
#include <stdio.h>

enum {
    ROUNDS = 5,
    ROOM = 200,
};

static double outgoing[ROOM];
static double incoming[ROOM];

static void swap_halos(int peer)
{
    MPI_Request requests[2];
    MPI_Irecv(incoming, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(outgoing, 100, MPI_DOUBLE, peer, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* In the reversed communicator, the peer's rank is our own rank in the world. */
static void send_on_reversed_world(int rank)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 0)
        MPI_Send(outgoing, 7, MPI_DOUBLE, rank, 2, reversed);
    else
        MPI_Recv(incoming, ROOM, MPI_DOUBLE, rank, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE);
    MPI_Comm_free(&reversed);
}

/* Returns the sum over the ranks of rank + 1. */
int exchange(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < ROUNDS; round++)
        swap_halos(1 - rank);
    send_on_reversed_world(rank);
    MPI_Bcast(outgoing, 3, MPI_DOUBLE, 1, MPI_COMM_WORLD);
    int sum = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return sum;
}

#ifdef INIT_IN_CONSTRUCTOR
__attribute__((constructor)) static void start_mpi(void)
{
    MPI_Init(NULL, NULL);
}
#endif

int run_exchange(void)
{
#ifndef INIT_IN_CONSTRUCTOR
    MPI_Init(NULL, NULL);
#endif
    printf("sum %d\n", exchange());
    return MPI_Finalize();
}

#ifndef AS_LIBRARY
int main(void)
{
    return run_exchange();
}
#endif
