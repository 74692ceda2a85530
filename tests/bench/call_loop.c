/*
 * Times the cheapest calls that a tracer must record, made from deep in the stack.
 *
 *     call-loop send|mark|halo|spin COUNT
 */
#include <gputrace.h>

#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void loop_function(long count);

static void send_to_nobody(long count)
{
    const double value = 0;

    for (long i = 0; i < count; i++)
        MPI_Send(&value, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void mark_empty_phase(long count)
{
    for (long i = 0; i < count; i++) {
        gputrace_begin("empty");
        gputrace_end();
    }
}

/* Each step is six calls: 512 bytes to and from both neighbours in a ring, and a sum. */
static void exchange_halos(long count)
{
    enum {
        SIDES = 2,
        WIDTH = 64,
    };
    static double edges[SIDES][WIDTH];
    static double halos[SIDES][WIDTH];
    int rank = 0;
    int size = 1;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int neighbours[SIDES] = { (rank + size - 1) % size, (rank + 1) % size };
    for (long i = 0; i < count; i++) {
        MPI_Request requests[2 * SIDES];
        for (int side = 0; side < SIDES; side++)
            MPI_Irecv(halos[side], WIDTH, MPI_DOUBLE, neighbours[side], side, MPI_COMM_WORLD,
                      &requests[side]);
        for (int side = 0; side < SIDES; side++)
            MPI_Isend(edges[side], WIDTH, MPI_DOUBLE, neighbours[side], !side, MPI_COMM_WORLD,
                      &requests[SIDES + side]);
        MPI_Waitall(2 * SIDES, requests, MPI_STATUSES_IGNORE);
        MPI_Allreduce(halos[0], edges[0], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

static long long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/*
 * Runs until it has had the core for this long. That is a fixed amount of work which does not
 * depend on the processor's pace, so it shows an overhead far smaller than that pace varies by.
 */
static void spin(long milliseconds)
{
    const long long interrupted_ns = 1000;
    long long left_ns = milliseconds * 1000000LL;
    for (long long before = now_ns(); left_ns > 0;) {
        long long after = now_ns();
        if (after - before < interrupted_ns)
            left_ns -= after - before;
        before = after;
    }
}

/* The statement after the call keeps the compiler from making it a jump, which leaves no frame. */
#define FRAME(name, call)                                                                          \
    __attribute__((noinline)) static void name(loop_function *loop, long count)                    \
    {                                                                                              \
        call;                                                                                      \
        __asm__ volatile("");                                                                      \
    }

#define FIVE_FRAMES(name, call)                                                                    \
    FRAME(name##_4, call)                                                                          \
    FRAME(name##_3, name##_4(loop, count))                                                         \
    FRAME(name##_2, name##_3(loop, count))                                                         \
    FRAME(name##_1, name##_2(loop, count))                                                         \
    FRAME(name, name##_1(loop, count))

FIVE_FRAMES(descend_5, loop(count))
FIVE_FRAMES(descend_10, descend_5(loop, count))
FIVE_FRAMES(descend_15, descend_10(loop, count))
FIVE_FRAMES(descend_20, descend_15(loop, count))

static loop_function *find_loop(const char *name)
{
    if (strcmp(name, "send") == 0)
        return send_to_nobody;
    if (strcmp(name, "halo") == 0)
        return exchange_halos;
    if (strcmp(name, "spin") == 0)
        return spin;
    return strcmp(name, "mark") == 0 ? mark_empty_phase : NULL;
}

/* Returns 0 if the text is not a number. */
static long parse_count(const char *text)
{
    char *end = NULL;

    errno = 0;
    const long count = strtol(text, &end, 10);
    return errno == 0 && *end == '\0' ? count : 0;
}

/* getrusage would give the launcher's, if that was more. */
static long peak_bytes(void)
{
    static const char label[] = "VmHWM:";
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            kib = strtol(line + strlen(label), NULL, 10);
    if (status)
        (void)fclose(status);
    return kib * 1024;
}

int main(int argc, char **argv)
{
    loop_function *loop = argc == 3 ? find_loop(argv[1]) : NULL;
    const long count = loop ? parse_count(argv[2]) : 0;

    if (count < 1) {
        (void)fputs("usage: call-loop send|mark|halo|spin COUNT\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    descend_20(loop, count);
    const double seconds = MPI_Wtime() - start;
    printf("seconds %.9f\npeak_bytes %ld\n", seconds, peak_bytes());
    MPI_Finalize();
    return 0;
}
