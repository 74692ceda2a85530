/* Each thread posts requests that the next one completes, while they all make communicators. */
#include "scenario.h"

#include <pthread.h>
#include <sched.h>

enum {
    THREADS = 4,
    ROUNDS = 20,
    BATCH = 50,
    ROOM = 8,
};

static struct worker {
    pthread_t thread;
    MPI_Comm parent;
    MPI_Request requests[2][BATCH][2]; /* alternate rounds use alternate halves */
    int buffers[2][BATCH][ROOM];
} workers[THREADS];

static pthread_barrier_t posted;

/* Worker n sends n + 1 integers to its own rank, so that no rank waits for another's core. */
static void post_batch(struct worker *worker, MPI_Comm comm, int half)
{
    int count = (int)(worker - workers) + 1;
    for (int i = 0; i < BATCH; i++) {
        MPI_Request *pair = worker->requests[half][i];
        MPI_Irecv(worker->buffers[half][i], ROOM, MPI_INT, MPI_ANY_SOURCE, i, comm, &pair[0]);
        MPI_Isend(outgoing, count, MPI_INT, 0, i, comm, &pair[1]);
    }
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct worker *previous = &workers[(worker - workers + THREADS - 1) % THREADS];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm;
        MPI_Comm_dup(worker->parent, &comm);
        post_batch(worker, comm, round % 2);
        MPI_Comm_free(&comm);
        pthread_barrier_wait(&posted);
        for (int i = 0; i < BATCH; i++) {
            MPI_Waitall(2, previous->requests[round % 2][i], MPI_STATUSES_IGNORE);
            if (i % 16 == 0)
                sched_yield();
        }
    }
    return NULL;
}

int main(void)
{
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    EXPECT(level == MPI_THREAD_MULTIPLE);
    pthread_barrier_init(&posted, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &workers[i].parent);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    return MPI_Finalize();
}
