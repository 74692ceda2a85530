/* How a probe records a call: no lock, allocation or system call in the usual case. */
#pragma once

#include "common/base/clock.h"
#include "preload/record/thread.h"

/*
 * Reads the thread's CPU clock, to learn how long it has been off its core. The lead thread does
 * so at the first boundary after each short interval, so any longer absence is known to lie in
 * the call or the host time that has just ended. Returns the time afterwards. Keeps errno.
 */
GT_COLD uint64_t gt_take_reading(struct gt_thread *thread, bool after_call);

GT_INLINE bool gt_reading_is_due(const struct gt_thread *thread, uint64_t now)
{
    return gt_unlikely(now >= atomic_load_explicit(&thread->next_reading, memory_order_relaxed));
}

/* Returns now, for the start of a call or a change of phase. */
GT_INLINE uint64_t gt_host_time_ends(struct gt_thread *thread)
{
    uint64_t now = gt_ticks();
    return gt_reading_is_due(thread, now) ? gt_take_reading(thread, false) : now;
}

/* A call that was left by longjmp or an exception is over once a hook runs no deeper than it. */
GT_INLINE bool gt_is_inside_call(const struct gt_thread *thread, const void *hook_frame)
{
    return (uintptr_t)hook_frame < (uintptr_t)thread->call_frame;
}

GT_INLINE uint32_t gt_path_of_call(struct gt_thread *thread, const struct gt_callee *callee,
                                   const void *hook_frame)
{
    struct gt_call_site site = { callee, hook_frame, gt_current_mark(thread) };
    return gt_call_path(&thread->paths, site);
}

/* Publishes the call, so that a rank that hangs or dies in it says where. Returns its start. */
GT_INLINE uint64_t gt_call_open(struct gt_thread *thread, uint32_t path, const void *hook_frame)
{
    uint64_t start = gt_host_time_ends(thread);
    thread->call_frame = hook_frame;
    atomic_store_explicit(&thread->open_since, start, memory_order_release);
    atomic_store_explicit(&thread->open_call, path, memory_order_release);
    return start;
}

/* The end comes apart from the event: copying a word that was stored a moment ago would stall. */
GT_INLINE void gt_call_close(struct gt_thread *thread, const struct gt_event *call, uint64_t end)
{
    struct gt_event *slot = gt_lane_reserve(&thread->lane);
    *slot = *call;
    slot->end = end;
    gt_lane_commit(&thread->lane);
    /* After the append, so that the drain sees the call open, recorded or both. */
    atomic_store_explicit(&thread->open_call, 0, memory_order_release);
    thread->call_frame = NULL;
    if (gt_reading_is_due(thread, end))
        gt_take_reading(thread, true);
}
