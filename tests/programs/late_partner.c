/*
 * Two ranks, of which the one named in the second argument is late for each of several rounds of
 * the operation named in the first. Each prints when it entered and left the call, by the time of
 * day, which the hosts of a test share.
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 8,
    DELAY_US = 60000,
};

static int rank;
static int is_late;
static int value;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)(time.tv_sec % 100000) + (double)time.tv_nsec / 1e9;
}

static void late_sender(void)
{
    if (is_late)
        MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void late_receiver(void)
{
    if (is_late)
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Ssend(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
}

static void exchange(void)
{
    int received;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void reduce_on_copy(void)
{
    static MPI_Comm copy;
    static int has_copy;
    if (!has_copy++)
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &copy);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, copy);
}

static void broadcast(void)
{
    MPI_Bcast(&value, 1, MPI_INT, is_late ? rank : 1 - rank, MPI_COMM_WORLD);
}

static void barrier_by_request(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } operations[] = { { "sender", late_sender }, { "receiver", late_receiver },
                       { "exchange", exchange },  { "allreduce", reduce_on_copy },
                       { "bcast", broadcast },    { "ibarrier", barrier_by_request } };
    size_t chosen = 0;
    while (count == 3 && strcmp(operations[chosen].name, arguments[1]) != 0)
        chosen++;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    is_late = count == 3 && rank == arguments[2][0] - '0';
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int round = 0; round < ROUNDS; round++) {
        if (is_late)
            usleep(DELAY_US);
        double entry = now();
        operations[chosen].run();
        printf("call %d %d %.6f %.6f\n", rank, round, entry, now());
    }
    MPI_Finalize();
    return 0;
}
