/* While one thread blocks in a call, another frees its communicator and type, as MPI allows. */
#include "scenario.h"

#include <pthread.h>

static MPI_Comm comm;
static MPI_Datatype type;

/* Sends 3 items of 2 integers, and receives as many. The other rank answers only later. */
static void *exchange(void *unused)
{
    MPI_Sendrecv(outgoing, 3, type, 0, 1, incoming, 3, type, MPI_ANY_SOURCE, 2, comm,
                 MPI_STATUS_IGNORE);
    return unused;
}

static void free_under_a_call(void)
{
    pthread_t thread;
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_commit(&type);
    pthread_create(&thread, NULL, exchange, NULL);
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&(MPI_Datatype){ type });
    MPI_Comm_free(&(MPI_Comm){ comm });
    MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    pthread_join(thread, NULL);

    /* A new type that gets the old one's handle has its own size. */
    MPI_Type_contiguous(5, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Ssend(outgoing, 1, type, 1, 3, WORLD);
}

static void answer_late(void)
{
    MPI_Recv(incoming, 6, MPI_INT, 1, 1, comm, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(outgoing, 6, MPI_INT, 1, 2, comm);
    MPI_Comm_free(&comm);
    MPI_Recv(incoming, 5, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE);
}

int main(void)
{
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    EXPECT(level == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(WORLD, &rank);
    comm = reversed_world();
    (rank == 0 ? free_under_a_call : answer_late)();
    return MPI_Finalize();
}
