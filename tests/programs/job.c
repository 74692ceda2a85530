/* Small MPI jobs for the tests of the summary, the settings, the timeline and steps. */
#include "gputrace.h"
#include "support.h"

#include <mpi.h>

static int rank;
static int exit_status;
static double started;
static int notes_times;

ROUTINE void reduce(void)
{
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void exit_with(char **arguments)
{
    reduce();
    if (rank == 0)
        puts("result 42");
    exit_status = whole_number(arguments[0]);
}

static void call_often(char **arguments)
{
    for (int i = whole_number(arguments[0]); i > 0; i--)
        reduce();
}

/* Each argument names a phase with three levels under it. */
static void mark_names(char **arguments)
{
    for (; *arguments; arguments++) {
        for (int level = 0; level < 4; level++) {
            gputrace_begin(*arguments);
            sleep_for(0.002);
        }
        reduce();
        for (int level = 0; level < 4; level++)
            gputrace_end();
    }
}

static void note_time(const char *event)
{
    printf("%s%d %.9f\n", event, rank, wall_clock() - started);
}

/* One rank works while the other waits for it, then the other way round. */
static void take_turns(char **arguments)
{
    (void)arguments;
    notes_times = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int turn = 0; turn < 2; turn++) {
        note_time(turn ? "second" : "first");
        gputrace_begin(turn ? "second" : "first");
        if (rank == turn)
            sleep_for(turn ? 0.6 : 0.4);
        reduce();
        gputrace_end();
    }
    note_time("end");
}

ROUTINE void solve(int iterations)
{
    for (int i = 0; i < iterations; i++) {
        sleep_for(0.002);
        reduce();
    }
}

ROUTINE void write_output(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The first step is a warm-up that takes far longer. */
ROUTINE void choose_time_step(int step)
{
    int seed = 0;
    MPI_Bcast(&seed, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (step == 0)
        sleep_for(0.15);
}

static void step_with_marks(char **arguments)
{
    for (int step = 0; step < 30; step++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s%d", arguments[0], step);
        double begin = wall_clock();
        gputrace_begin(name);
        choose_time_step(step);
        solve(3);
        gputrace_end();
        printf("step%d %.9f\n", step, wall_clock() - begin);
    }
}

static void step_with_inner_loop(char **arguments)
{
    (void)arguments;
    for (int step = 0; step < 30; step++) {
        choose_time_step(step);
        solve(2 + step % 4);
        if (step % 5 == 4)
            write_output();
    }
}

static void step_with_one_call(char **arguments)
{
    (void)arguments;
    solve(100);
}

/* Three different things, and a burst of calls too short to be the run's loop. */
static void repeat_nothing(char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 50; i++)
        write_output();
    choose_time_step(0);
    solve(1);
    sleep_for(0.1);
    reduce();
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "exit", exit_with },
        { "calls", call_often },
        { "names", mark_names },
        { "turns", take_turns },
        { "marked-steps", step_with_marks },
        { "nested-steps", step_with_inner_loop },
        { "plain-steps", step_with_one_call },
        { "no-steps", repeat_nothing },
    };
    started = wall_clock();
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = run_case(cases, COUNT(cases), arguments);
    MPI_Finalize();
    if (notes_times)
        note_time("exit");
    return status ? status : exit_status;
}
