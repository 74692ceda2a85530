/* What the MPI test programs share. Each runs the scenario that its first argument names. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define WORLD MPI_COMM_WORLD
#define EXPECT(condition) expect(condition, #condition, __LINE__)

#define UNCOUNTED(procedure, ...) procedure(__VA_ARGS__)

/* With -DLARGE a program makes the same calls through their large-count twins. */
#ifdef LARGE
#define COUNTED(procedure, ...) procedure##_c(__VA_ARGS__)
typedef MPI_Count item_count;
typedef MPI_Aint displacement;
#else
#define COUNTED UNCOUNTED
typedef int item_count;
typedef int displacement;
#endif

struct scenario {
    const char *name;
    void (*run)(void);
};

static int rank;
static int outgoing[4096];
static int incoming[4096];

static inline void expect(int holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "rank %d, line %d: expected %s\n", rank, line, condition);
        exit(EXIT_FAILURE);
    }
}

static inline void run_named(const char *name, const struct scenario *scenarios, int count)
{
    int index = 0;
    while (index < count && !(name && strcmp(name, scenarios[index].name) == 0))
        index++;
    EXPECT(index < count);
    scenarios[index].run();
}

static inline int run_in_world(char **arguments, const struct scenario *scenarios, int count)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    run_named(arguments[1], scenarios, count);
    return MPI_Finalize();
}

/* A copy of the world in which the ranks are in the opposite order. */
static inline MPI_Comm reversed_world(void)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, 0, -rank, &comm);
    return comm;
}
