/*
 * The least that a tracer can do for a call: read the cycle counter twice and store a record.
 * Preloaded into a single-threaded program, it prints at exit how many calls it recorded.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

typedef int send_function(const void *, int, MPI_Datatype, int, int, MPI_Comm);

struct record {
    uint64_t begin;
    uint64_t end;
};

/* Small enough to stay in the cache, and volatile because nothing reads it. */
enum {
    RING_SIZE = 1024
};
static volatile struct record ring[RING_SIZE];
static uint64_t recorded;

static send_function *real_send;
static uint64_t phase_begin;

static inline uint64_t read_cycles(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
#endif
}

static inline void record_since(uint64_t begin)
{
    volatile struct record *record = &ring[recorded++ % RING_SIZE];

    record->begin = begin;
    record->end = read_cycles();
}

/* Open MPI's Fortran binding calls this name directly. */
int PMPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    const uint64_t begin = read_cycles();
    const int result = real_send(buf, count, datatype, dest, tag, comm);

    record_since(begin);
    return result;
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
    __attribute__((alias("PMPI_Send")));

/* The hooks that gputrace.h looks up. The benchmark's phases do not nest. */
void gputrace_hook_begin(const char *name)
{
    (void)name;
    phase_begin = read_cycles();
}

void gputrace_hook_end(const char *name)
{
    (void)name;
    record_since(phase_begin);
}

__attribute__((constructor)) static void find_real_send(void)
{
    *(void **)&real_send = dlsym(RTLD_NEXT, "PMPI_Send");
}

__attribute__((destructor)) static void print_count(void)
{
    if (recorded > 0)
        (void)fprintf(stderr, "recorded_calls %llu\n", (unsigned long long)recorded);
}
