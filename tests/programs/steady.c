/* An MPI job that calls at a steady pace and logs how far it is, to be killed, read or left on. */
#include "gputrace.h"
#include "support.h"

#include <fcntl.h>
#include <mpi.h>
#include <sys/resource.h>
#include <unistd.h>

static int rank;
static int ranks;

/* Makes 8 calls: five that cost MPI nothing, and a message of 4 bytes to the rank itself. */
ROUTINE void work(void)
{
    int out = 1;
    int in = 0;
    MPI_Request request;
    for (int i = 0; i < 5; i++)
        MPI_Send(&out, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Irecv(&in, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&out, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(in == out);
}

static void exchange(void)
{
    double value = rank;
    MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, (rank + 1) % ranks, 1, (rank + ranks - 1) % ranks,
                         1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE(value == (rank + ranks - 1) % ranks);
}

/* One write, so that a line is whole whenever the process dies. */
static void log_round(int log, int round)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    dprintf(log, "%d %.6f %ld %d\n", round, wall_clock(), usage.ru_maxrss, (int)getpid());
}

/*
 * usage: steady ROUNDS WORK PERIOD
 * Each round lasts PERIOD seconds, does the work WORK times, and exchanges one message. With 0
 * rounds the job runs until a file named stop appears, and exchanges nothing.
 */
int main(int count, char **arguments)
{
    REQUIRE(count == 4);
    int rounds = whole_number(arguments[1]);
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char text[32];
    (void)snprintf(text, sizeof text, "log%d", rank);
    int log = open(text, O_WRONLY | O_CREAT | O_APPEND, 0666);
    double due = wall_clock();
    int round = 0;
    while (rounds ? round < rounds : access("stop", F_OK) != 0) {
        (void)snprintf(text, sizeof text, "round %d", round);
        gputrace_begin(text);
        for (int i = whole_number(arguments[2]); i > 0; i--)
            work();
        if (rounds)
            exchange();
        gputrace_end();
        log_round(log, ++round);
        due += strtod(arguments[3], NULL);
        double left = due - wall_clock();
        sleep_for(left > 0 ? left : 0);
    }
    printf("rounds%d %d\n", rank, round);
    return MPI_Finalize();
}
