/* The main thread only starts the one that uses MPI, and leaves. */
#include <mpi.h>
#include <pthread.h>

static void *solve(void *unused)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, solve, NULL);
    pthread_exit(NULL);
}
