/* What the recorder keeps for each of the program's threads. */
#pragma once

#include "preload/record/call_paths.h"
#include "preload/record/lane.h"
#include "preload/record/marks.h"
#include "preload/record/runtime.h"
#include "preload/record/samples.h"

#include <sys/types.h>
#include <time.h>

/* What the drain has seen of a thread. Only the drain touches it. */
struct gt_drained {
    uint64_t last_poll_end;
    uint64_t last_mark_ns;
    uint32_t open_call;
    uint32_t mark;
};

struct gt_open_side {
    _Atomic int32_t peer;
    _Atomic int32_t tag;
};

/* Those of the latest MPI call that could block, as the program gave them. */
struct gt_open_arguments {
    const void *_Atomic procedure;
    _Atomic uintptr_t handle; /* its communicator, or its only request */
    struct gt_open_side to;
    struct gt_open_side from; /* or a collective's root */
};

struct gt_thread {
    struct gt_lane lane;
    const void *call_frame; /* the hook's frame, while the thread is in a recorded call */
    _Atomic uint64_t open_since;
    _Atomic uint32_t open_call;
    _Atomic uint32_t mark;
    _Atomic uint64_t next_reading; /* ticks at which the lead thread next reads its CPU clock */
    struct gt_open_arguments open_arguments;

    uint16_t index;
    pid_t system_id;
    clockid_t cpu_clock;
    uintptr_t stack_bottom;
    uintptr_t stack_top;
    timer_t sample_timer;
    _Atomic bool has_sample_timer;
    uint64_t paused_sample_ns;  /* until the next sample, while the timer is stopped; else 0 */
    int *errno_location;        /* saves a call into libc on every event */
    gt_bytes scratch;           /* for the MPI call in progress */
    struct gt_map launch_paths; /* remembers for the CUDA probe; see work_paths.c */

    struct gt_drained drained;
    struct gt_marks marks;
    struct gt_samples samples;
    struct gt_path_cache paths;
};

/* Lets the sampler follow threads. Both run on the thread in question. */
struct gt_thread_hooks {
    void (*on_start)(struct gt_thread *thread);
    void (*on_end)(struct gt_thread *thread);
};

extern GT_THREAD_LOCAL struct gt_thread *gt_current_thread;
extern _Atomic bool gt_recording;

static inline bool gt_is_recording(void)
{
    return atomic_load_explicit(&gt_recording, memory_order_acquire);
}

bool gt_threads_start(struct gt_thread_hooks hooks);
uint64_t gt_untraced_threads(void);

GT_COLD struct gt_thread *gt_thread_adopt(void);

/* The calling thread, or NULL if it is not being recorded. Keeps errno. */
GT_INLINE struct gt_thread *gt_this_thread(void)
{
    return gt_likely(gt_current_thread) ? gt_current_thread : gt_thread_adopt();
}

GT_INLINE uint32_t gt_current_mark(const struct gt_thread *thread)
{
    return atomic_load_explicit(&thread->mark, memory_order_relaxed);
}
