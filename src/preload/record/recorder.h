/* The recorder's life: its start, the fold thread that keeps the files current, and its end. */
#pragma once

#include "common/base/clock.h"
#include "common/base/options.h"
#include "preload/record/thread.h"

struct gt_recorder_setup {
    const struct gt_config *config;
    const struct gt_timebase *timebase;
    const char *folder;
    const char *program;
    struct gt_process process; /* the fields that are known at load */
    struct gt_thread_hooks thread_hooks;
};

/* Once. The calling thread leads. */
bool gt_recorder_start(const struct gt_recorder_setup *setup, struct gt_error *error);

/* Has the fold thread call this, with no lock held, before each checkpoint. */
void gt_recorder_on_tick(void (*hook)(void));

/*
 * These ask the fold thread for a checkpoint, and wait a bounded time until it is on disk. They
 * take no lock, because a program may abort or exit from a signal handler, except to close ranges
 * that another thread has ended. Each returns false if time ran out.
 */
bool gt_recorder_save(void);
bool gt_recorder_finish(bool is_complete);
/* For _exit. That is also how MPI dies of an error, so inside a call it is no normal exit. */
bool gt_recorder_finish_abruptly(bool is_complete);

/* The files say that the program has ended, unless exec comes back. Both keep errno. */
void gt_recorder_before_exec(void);
void gt_recorder_exec_failed(void);
