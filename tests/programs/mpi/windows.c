/*
 * Numbered steps, each with one MPI_Allreduce.
 *
 *     windows api      20,000 steps, of which it asks for 5,000 to 5,002 and 15,000 to 15,001
 *     windows timed    a step every 10 ms or so, for 2.5 s
 */
#include "../support.h"

#include <gputrace.h>
#include <mpi.h>

/* Returns whether any rank wants to stop. */
static int step(int number, int wants_to_stop)
{
    char name[32];
    (void)snprintf(name, sizeof name, "step %d", number);
    gputrace_begin(name);
    MPI_Allreduce(MPI_IN_PLACE, &wants_to_stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    gputrace_end();
    return wants_to_stop;
}

static void api(char **arguments)
{
    (void)arguments;
    gputrace_begin("solve");
    REQUIRE(MPI_Pcontrol(0) == MPI_SUCCESS);
    for (int number = 0; number < 20000; number++) {
        /* A second start, and any other level, change nothing. */
        if (number == 5000 || number == 5001 || number == 15000)
            REQUIRE(MPI_Pcontrol(1) == MPI_SUCCESS);
        if (number == 5002 || number == 10000)
            MPI_Pcontrol(2, "for another tool");
        if (number == 5003 || number == 15002)
            MPI_Pcontrol(0);
        step(number, 0);
    }
    gputrace_end();
}

static void timed(char **arguments)
{
    (void)arguments;
    double until = wall_clock() + 2.5;
    int number = 0;
    gputrace_begin("solve");
    while (!step(number++, wall_clock() > until))
        sleep_for(0.01);
    gputrace_end();
    print_value("steps", number);
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = { { "api", api }, { "timed", timed } };
    MPI_Init(&count, &arguments);
    int status = run_case(cases, COUNT(cases), arguments);
    MPI_Finalize();
    return status;
}
