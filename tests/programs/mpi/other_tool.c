/* A PMPI tool in the manner of Darshan: it counts some calls, and adds them up in MPI_Finalize. */
#include <mpi.h>
#include <stdio.h>

static int seen;

int MPI_Init(int *count, char ***arguments)
{
    int level;
    int result = PMPI_Init_thread(count, arguments, MPI_THREAD_SINGLE, &level);
    PMPI_Barrier(MPI_COMM_WORLD);
    return result;
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    seen++;
    return PMPI_Isend(buffer, count, type, peer, tag, comm, request);
}

int MPI_Barrier(MPI_Comm comm)
{
    seen++;
    return PMPI_Barrier(comm);
}

__attribute__((noinline)) static int sum_over_ranks(int value)
{
    MPI_Comm own;
    PMPI_Comm_dup(MPI_COMM_WORLD, &own);
    PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, own);
    PMPI_Comm_free(&own);
    return value;
}

int MPI_Finalize(void)
{
    printf("tool %d\n", sum_over_ranks(seen));
    MPI_Barrier(MPI_COMM_WORLD);
    return PMPI_Finalize();
}
