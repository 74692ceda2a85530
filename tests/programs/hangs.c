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

/* Both groups have the same size and ends. Rank 1 is in the first, and rank 2 in the second. */
static void like_groups(char **unused)
{
    (void)unused;
    MPI_Group world;
    MPI_Group group;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int middle = 1; middle <= 2; middle++) {
        MPI_Group_incl(world, 3, (int[]){ 0, middle, 3 }, &group);
        if (rank != 3 - middle)
            MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &comm);
    }
    receive_from(rank == 0 ? 1 : 0, 0, comm);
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
        { "ring", ring },
        { "wrong-tag", wrong_tag },
        { "requests", requests },
        { "skipped-collective", skipped_collective },
        { "slow-rank", slow_rank },
        { "wildcard", wildcard },
        { "like-groups", like_groups },
    };
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int status = run_case(cases, COUNT(cases), arguments);
    MPI_Finalize();
    return status;
}
