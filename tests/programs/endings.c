/* An MPI job whose last rank ends in a chosen way, while the others wait for it. */
#include "support.h"

#include <mpi.h>
#include <signal.h>
#include <unistd.h>

enum {
    STATUS = 5,
    EARLY_CALLS = 1000,
    LAST_CALLS = 7,
};

static void send_nothing(int times)
{
    for (int i = 0; i < times; i++)
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void wait_for_ever(char **arguments)
{
    (void)arguments;
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void do_nothing(char **arguments)
{
    (void)arguments;
}

static void call_exit(char **arguments)
{
    static const struct {
        const char *name;
        void (*end)(int status);
    } ways[] = {
        { "exit", exit }, { "_exit", _exit }, { "_Exit", _Exit }, { "quick_exit", quick_exit }
    };
    for (size_t i = 0; i < COUNT(ways); i++)
        if (strcmp(arguments[0], ways[i].name) == 0)
            ways[i].end(STATUS);
}

static void finalize(void)
{
    MPI_Finalize();
}

static void finalize_at_exit(char **arguments)
{
    (void)arguments;
    REQUIRE(atexit(finalize) == 0);
}

static void raise_signal(char **arguments)
{
    (void)raise(whole_number(arguments[0]));
}

static void make_fatal_error(char **arguments)
{
    (void)arguments;
    MPI_Ssend(NULL, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
}

static void run_another(char **arguments)
{
    execvp(arguments[0], arguments);
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "return", do_nothing },  { "call", call_exit },     { "atexit", finalize_at_exit },
        { "raise", raise_signal }, { "hang", wait_for_ever }, { "error", make_fatal_error },
        { "exec", run_another },
    };
    int rank;
    int ranks;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    send_nothing(EARLY_CALLS);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < ranks - 1)
        wait_for_ever(NULL);
    sleep_for(0.5);
    send_nothing(LAST_CALLS);
    printf("pid %d\n", (int)getpid());
    (void)fflush(stdout);
    run_case(cases, COUNT(cases), arguments);
    return STATUS;
}
