/*
 * Plants the fault that the first argument names. With "fixed" as the second, it is the same
 * program without that fault. Each rank prints what the fault cost it by its own clock.
 */
#include "support.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    STEPS = 10,
    MANY = 100000,
};

static const double step_s = 0.02;
static int rank;
static int size;
static bool is_fixed;
static double init_s;
static double lost_s;
static double values[MANY];

#define TIMED(statement)                                                                           \
    do {                                                                                           \
        lost_s -= wall_clock();                                                                    \
        statement;                                                                                 \
        lost_s += wall_clock();                                                                    \
    } while (0)

ROUTINE void relax(double seconds)
{
    COMPUTE_FOR(seconds); /* hot */
}

ROUTINE void assemble(double seconds)
{
    COMPUTE_FOR(seconds);
}

ROUTINE void write_output(double seconds)
{
    COMPUTE_FOR(seconds);
}

ROUTINE void agree(void)
{
    MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); /* agree */
}

static void no_parallelism(char **arguments)
{
    int output = arguments[1] ? open(arguments[1], O_WRONLY | O_CREAT, 0600) : -1;
    REQUIRE(output < 0 || write(output, "heads\n", 6) == 6);
    MPI_Bcast(values, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int step = 0; step < STEPS; step++) {
        relax(2 * step_s / (is_fixed ? size : 1));
        if (is_fixed)
            agree();
    }
    agree();
}

static void task_farm(char **unused)
{
    (void)unused;
    (rank == 0 ? relax : assemble)(STEPS * step_s);
    agree();
}

static void load_imbalance(char **unused)
{
    (void)unused;
    for (int step = 0; step < STEPS; step++) {
        assemble(step_s * (is_fixed ? 1.5 : rank == 1 ? 2.5 : 0.5));
        relax(step_s / 2);
        TIMED(agree());
    }
}

static void serial_section(char **unused)
{
    (void)unused;
    for (int step = 0; step < STEPS; step++) {
        relax(step_s);
        if (is_fixed || rank == 0)
            write_output(2 * step_s / (is_fixed ? size : 1));
        TIMED(agree());
    }
}

ROUTINE void pass_on(void)
{
    MPI_Status status;
    if (rank == 0)
        MPI_Send(values, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    else
        TIMED(MPI_Recv(values, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &status)); /* late */
}

static void late_sender(char **unused)
{
    (void)unused;
    for (int step = 0; step < STEPS; step++) {
        assemble(step_s * (is_fixed ? 1.5 : rank == 0 ? 2.5 : 0.5));
        pass_on();
        agree();
    }
}

/* The ranks have equal work, but one sends only after its own, and the other starts only then. */
static void pipeline(char **unused)
{
    (void)unused;
    for (int step = 0; step < STEPS; step++) {
        if (rank == 0 && !is_fixed)
            relax(step_s * 2);
        pass_on();
        if (rank == 1 || is_fixed)
            relax(step_s * 2);
        agree();
    }
}

ROUTINE void swap(int count)
{
    int peer = 1 - rank;
    MPI_Comm all = MPI_COMM_WORLD;
    MPI_Status status;
    MPI_Sendrecv_replace(values, count, MPI_DOUBLE, peer, 0, peer, 0, all, &status); /* swap */
}

ROUTINE void sum(int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* sum */
}

static void one_by_one(void (*communicate)(int count))
{
    for (int step = 0; step < STEPS; step++) {
        relax(step_s / 2);
        agree();
        int at_once = is_fixed ? MANY / STEPS : 1;
        lost_s -= wall_clock();
        for (int sent = 0; sent < MANY / STEPS; sent += at_once)
            communicate(at_once);
        lost_s += wall_clock();
    }
}

static void small_messages(char **unused)
{
    (void)unused;
    one_by_one(swap);
}

static void collective_latency(char **unused)
{
    (void)unused;
    one_by_one(sum);
}

ROUTINE void await_disk(void)
{
    REQUIRE(usleep((useconds_t)(3e6 * step_s)) == 0); /* blocked */
}

static void host_blocked(char **unused)
{
    (void)unused;
    for (int step = 0; step < STEPS; step++) {
        if (!is_fixed)
            TIMED(await_disk());
        else
            relax(step_s);
        agree();
    }
}

static void bind_to_nth_core(int nth)
{
    cpu_set_t cores;
    REQUIRE(sched_getaffinity(0, sizeof cores, &cores) == 0);
    int core = -1;
    for (int seen = 0; seen <= nth % CPU_COUNT(&cores);)
        seen += CPU_ISSET(++core, &cores);
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    REQUIRE(sched_setaffinity(0, sizeof cores, &cores) == 0);
}

static void cores_shared(char **unused)
{
    (void)unused;
    lost_s = -wall_clock();
    for (int step = 0; step < STEPS; step++) {
        lost_s += cpu_clock();
        relax(step_s);
        lost_s -= cpu_clock();
        agree();
    }
    lost_s += wall_clock();
}

static void *work_a_share(void *unused)
{
    relax(STEPS * step_s);
    return unused;
}

/* The main thread sleeps while its workers compute, which is no fault unless they share a core. */
static void threads(char **unused)
{
    (void)unused;
    pthread_t workers[3];
    size_t count = is_fixed ? 1 : COUNT(workers);
    for (size_t i = 0; i < count; i++)
        REQUIRE(pthread_create(&workers[i], NULL, work_a_share, NULL) == 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(workers[i], NULL);
}

static void startup_bound(char **unused)
{
    (void)unused;
    /* However long starting took on this machine, the twin works for longer. */
    relax(is_fixed ? 2 * init_s + 0.1 : 0);
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "no-parallelism", no_parallelism },
        { "task-farm", task_farm },
        { "load-imbalance", load_imbalance },
        { "serial-section", serial_section },
        { "late-sender", late_sender },
        { "pipeline", pipeline },
        { "small-messages", small_messages },
        { "collective-latency", collective_latency },
        { "host-blocked", host_blocked },
        { "cores-shared", cores_shared },
        { "threads", threads },
        { "startup-bound", startup_bound },
    };
    REQUIRE(count >= 3);
    is_fixed = strcmp(arguments[2], "fixed") == 0;
    init_s = -wall_clock();
    MPI_Init(NULL, NULL);
    init_s += wall_clock();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    bind_to_nth_core(!is_fixed && strcmp(arguments[1], "cores-shared") == 0 ? 0 : rank);
    int status = run_case(cases, COUNT(cases), arguments);
    printf("lost%d %.9f\n", rank, lost_s);
    MPI_Finalize();
    return status;
}
