/* What the CUDA test programs share. */
#pragma once

#include "gputrace.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#define CHECK(call) check((int)(call), #call)

constexpr size_t mebibyte = 1 << 20;

/* CUDA and all of its libraries return 0 for success. */
inline void check(int result, const char *call)
{
    if (result != 0) {
        fprintf(stderr, "%s: error %d\n", call, result);
        exit(1);
    }
}

inline double now()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

__device__ inline void spin_for(long long microseconds)
{
    long long start, time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    while (time - start < microseconds * 1000);
}

template <typename T = char> T *on_device(size_t bytes)
{
    T *memory;
    CHECK(cudaMalloc(&memory, bytes));
    return memory;
}

inline char *pinned(size_t bytes)
{
    char *memory;
    CHECK(cudaMallocHost(&memory, bytes));
    return memory;
}

inline int multiprocessors()
{
    int count;
    CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

struct Case {
    const char *name;
    void (*run)();
};

/* Runs the case with this name, or each in a phase of its own for "all". Returns an exit status. */
template <size_t count> int run_case(const Case (&cases)[count], const char *name)
{
    bool is_all = strcmp(name, "all") == 0;
    for (const Case &entry : cases) {
        if (is_all) {
            gputrace_begin(entry.name);
            entry.run();
            CHECK(cudaDeviceSynchronize());
            gputrace_end();
        } else if (strcmp(name, entry.name) == 0) {
            entry.run();
            return 0;
        }
    }
    return is_all ? 0 : 2;
}
