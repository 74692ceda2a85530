#include "preload/record/calls.h"

#include "preload/record/drain.h"

#include <errno.h>

uint64_t gt_take_reading(struct gt_thread *thread, bool after_call)
{
    int saved_errno = errno;
    gt_marks_catch_up(thread);
    uint64_t busy_ns = gt_clock_ns(CLOCK_THREAD_CPUTIME_ID) + gt_helper_cpu_ns();
    uint64_t now = gt_ticks();
    atomic_store_explicit(&thread->next_reading, now + gt_reading_interval(), memory_order_relaxed);
    gt_lane_append(&thread->lane,
                   (struct gt_event){
                       .kind = GT_EVENT_PROGRESS,
                       .start = now,
                       .details = { .sent = busy_ns, .flags = after_call ? GT_NESTED : 0 },
                   });
    errno = saved_errno;
    return now;
}
