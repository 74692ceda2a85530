/* An imaginary rank with a fixed set of paths, whose events a test tells to a fold one by one. */
#pragma once

#include "common/fold/fold.h"

enum test_path {
    ROOT,
    SOLVE, /* marks; HALO is inside SOLVE */
    HALO,
    OUTPUT,
    FUNCTION,
    INIT, /* calls */
    FINALIZE,
    FILE_WRITE,
    SEND,
    RECV,
    LAUNCH_CALL,
    COPY_CALL,
    STREAM_SYNC,
    CONTEXT_SYNC,
    EVENT_RECORD,
    EVENT_SYNC,
    KERNEL, /* GPU work */
    OTHER_KERNEL,
    SOLVE_KERNEL,
    MEMSET,
    COPY,
    OTHER_COPY,
    MPI_COPY,
    PATH_COUNT,
};

extern struct gt_path test_paths[PATH_COUNT];
extern struct gt_fold fold;

/* The first slices are 10 ns wide, and thread 0 leads. */
int rank_set_up(void **state);
int rank_tear_down(void **state);
#define RANK_TEST(test) cmocka_unit_test_setup_teardown(test, rank_set_up, rank_tear_down)

#define tell(...) tell_event((struct gt_event){ __VA_ARGS__ })
void tell_event(struct gt_event event);

void call(uint32_t path, uint64_t start, uint64_t end);
void begin(uint32_t mark, uint64_t time);
void end(uint32_t mark, uint64_t time);
void compute_until(uint64_t time);
/* On context 1. Later launches get higher correlation ids, from 1; this returns its own. */
uint32_t launch(uint32_t path, uint64_t time, uint32_t stream);
void record(uint32_t correlation, uint32_t path, uint64_t start, uint64_t end);
/* Work that is launched as it starts, and whose record comes at once. */
void run_on_gpu(uint32_t path, uint64_t start, uint64_t end);
void flush(void);

/* Both are valid until the next call of either. */
const struct gt_totals *final_totals(void);
const struct gt_totals *provisional_totals(void);

/* Of the final totals. */
struct gt_path_totals row(uint32_t path);
uint64_t time_in(enum gt_state state);
/* How far the states can no longer change. */
uint64_t settled_until(void);
