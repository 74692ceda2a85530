/* Jobs that never end, some of them deadlocked. */
#include "support.h"

#include <mpi.h>
#include <unistd.h>

static int rank;
static int size;
static int value;

ROUTINE void receive_from(int source, int tag, MPI_Comm comm)
{
    MPI_Recv(&value, 1, MPI_INT, source, tag, comm, MPI_STATUS_IGNORE); /* receive */
}

static void ring(char **unused)
{
    (void)unused;
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    /* The next rank there is the previous one in the world. */
    receive_from((size - rank) % size, 0, reversed);
}

static void wrong_tag(char **unused)
{
    (void)unused;
    if (rank == 0)
        MPI_Ssend(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
    else
        receive_from(0, 8, MPI_COMM_WORLD);
}

static void requests(char **unused)
{
    (void)unused;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    if (rank == 0)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    else
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
}

static void skipped_collective(char **unused)
{
    (void)unused;
    if (rank > 0)
        MPI_Barrier(MPI_COMM_WORLD);
}

static void slow_rank(char **unused)
{
    (void)unused;
    if (rank == 0)
        pause();
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Ranks 1 and 2 name each other, but rank 0 could still release rank 1. */
static void wildcard(char **unused)
{
    (void)unused;
    if (rank == 0)
        pause();
    receive_from(rank == 1 ? MPI_ANY_SOURCE : 1, 0, MPI_COMM_WORLD);
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "ring", ring },           { "wrong-tag", wrong_tag },
        { "requests", requests },   { "skipped-collective", skipped_collective },
        { "slow-rank", slow_rank }, { "wildcard", wildcard },
    };
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int status = run_case(cases, COUNT(cases), arguments);
    MPI_Finalize();
    return status;
}
