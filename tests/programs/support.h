/* What the test programs share: their own clocks, work that takes a known time, and cases. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A function that keeps its own frame and its own name. */
#ifdef __clang__
#define ROUTINE static __attribute__((noinline, disable_tail_calls))
#else
#define ROUTINE static __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

/* The linker leaves local names out of a build id, so this puts the function's name in. */
#define CHANGE_BUILD_ID() __asm__ volatile("" : : "r"(__func__))

#define REQUIRE(condition) require(!!(condition), #condition)

static inline void require(int holds, const char *condition)
{
    if (holds)
        return;
    perror(condition);
    abort();
}

static inline double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline double wall_clock(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static inline double cpu_clock(void)
{
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

/* Fails if a signal cuts the sleep short. */
static inline void sleep_for(double seconds)
{
    long ns = (long)(seconds * 1e9);
    struct timespec time = { ns / 1000000000, ns % 1000000000 };
    REQUIRE(nanosleep(&time, NULL) == 0);
}

/* A macro, so that the samples fall in the function, and on the line, that uses it. */
#define COMPUTE_FOR(cpu_seconds)                                                                   \
    for (double until = cpu_clock() + (cpu_seconds); cpu_clock() < until;)                         \
        for (volatile int turn = 0; turn < 100000; turn = turn + 1)                                \
    continue

/* One of the program's own measurements, for the test to compare the report with. */
static inline void print_value(const char *name, double value)
{
    printf("%s %.9f\n", name, value);
}

struct test_case {
    const char *name;
    void (*run)(char **arguments);
};

/* Runs the case that the first argument names, with the arguments after it. */
static inline __attribute__((always_inline)) int run_case(const struct test_case *cases,
                                                          size_t count, char **arguments)
{
    for (size_t i = 0; arguments[1] && i < count; i++) {
        if (strcmp(cases[i].name, arguments[1]) == 0) {
            cases[i].run(arguments + 2);
            return 0;
        }
    }
    (void)fputs("no such case\n", stderr);
    return 2;
}

static inline int whole_number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}
