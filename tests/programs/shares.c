/*
 * A program with a known serial share. The arguments are seconds of CPU time: those of the other
 * ranks beside rank 0's serial work, those of that work, and those that all ranks share.
 */
#include "support.h"

#include <mpi.h>

enum {
    STEPS = 5
};

ROUTINE void beside(double seconds)
{
    COMPUTE_FOR(seconds);
}

ROUTINE void alone(double seconds)
{
    COMPUTE_FOR(seconds);
}

ROUTINE void shared(double seconds)
{
    COMPUTE_FOR(seconds);
}

int main(int count, char **arguments)
{
    int rank;
    int ranks;
    REQUIRE(count == 4);
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int step = 0; step < STEPS; step++) {
        if (rank == 0)
            alone(strtod(arguments[2], NULL) / STEPS);
        else
            beside(strtod(arguments[1], NULL) / STEPS);
        MPI_Barrier(MPI_COMM_WORLD);
        shared(strtod(arguments[3], NULL) / STEPS / ranks);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
