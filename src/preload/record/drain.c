#include "preload/record/drain.h"

#include "common/fold/fold.h"
#include "preload/record/absence.h"
#include "preload/record/gpu_work.h"
#include "preload/record/timeline.h"
#include "preload/record/window.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

enum {
    MAX_THREADS = 4096,
    GPU_LANE_EVENTS = 1 << 13,
};

static const uint64_t first_slice_ns = 64 * GT_MICROSECOND;
static const uint64_t reading_interval_ns = 250 * GT_MICROSECOND;

struct gt_bell gt_drain_bell;
struct gt_lane gt_gpu_lane;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gt_timebase timebase;
static struct gt_fold fold;
static GT_VEC(struct gt_thread *) threads;
static struct gt_thread *lead; /* NULL once it has ended */
static uint16_t next_index;
static bool is_paused;      /* outside GPUTRACE_WINDOW */
static bool follows_pause;  /* the next chunk does */
static bool has_spare_core; /* without one, waking the fold thread only adds two context switches */
static _Atomic uint64_t reading_interval;

static struct gt_reading last_reading;

static GT_THREAD_LOCAL sigset_t mask_before_lock;

/* A handler of the program's that exits or jumps away must not take the lock with it. */
static void lock_drain(void)
{
    if (!gt_is_helper_thread) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &mask_before_lock);
    }
    pthread_mutex_lock(&lock);
}

static void unlock_drain(void)
{
    pthread_mutex_unlock(&lock);
    if (!gt_is_helper_thread)
        pthread_sigmask(SIG_SETMASK, &mask_before_lock, NULL);
}

/* Lets a reader start at this chunk: who leads, and what phase and call each thread is in. */
static GT_COLD void begin_chunk(uint64_t time)
{
    if (!gt_timeline_begin_chunk())
        return;
    GT_EACH (entry, &threads) {
        const struct gt_thread *thread = *entry;
        struct gt_event context = { .kind = GT_EVENT_CONTEXT,
                                    .start = time,
                                    .end = time,
                                    .thread = thread->index,
                                    .path = thread->drained.mark,
                                    .serial = thread->drained.open_call,
                                    .details.count = follows_pause,
                                    .details.flags = thread == lead ? GT_LEADS : 0 };
        bool says_something = context.path || context.serial || thread == lead;
        if (says_something && gt_timeline_has_room())
            gt_chunk_put(&gt_timeline.chunk, &context);
    }
    follows_pause = false;
}

/* Begins a chunk if need be, and returns how many events may be emitted at once. */
static size_t make_room(void)
{
    if (!gt_timeline_has_room() && gt_timeline.is_kept && !is_paused)
        begin_chunk(fold.known_until);
    return gt_timeline_has_room() ? gt_timeline_room() : SIZE_MAX;
}

static void emit_many(const struct gt_event *events, size_t count)
{
    if (gt_timeline_has_room())
        gt_chunk_put_many(&gt_timeline.chunk, events, count);
    gt_fold_events(&fold, events, count);
}

static void emit(const struct gt_event *event)
{
    make_room();
    emit_many(event, 1);
}

static void drain_reading(const struct gt_thread *thread, struct gt_event *event)
{
    struct gt_reading reading = { event->start, event->details.sent };
    uint64_t absent_ns = thread == lead ? gt_absence_since(&last_reading, reading) : 0;
    if (absent_ns == 0 || (event->details.flags & GT_NESTED))
        return;
    event->details = (struct gt_details){ .received = absent_ns };
    emit(event);
}

static bool is_empty_poll(const struct gt_event *event)
{
    return event->kind == GT_EVENT_CALL && (event->details.flags & GT_EMPTY_POLL);
}

/* Makes one event of the run of failed polls that starts at tail. Returns the last one's place. */
static uint32_t merge_polls(struct gt_thread *thread, uint32_t tail, uint32_t head)
{
    const struct gt_lane *lane = &thread->lane;
    struct gt_event *run = &lane->events[tail & (lane->capacity - 1)];
    uint64_t longest_gap = gt_timebase_ticks_in(&timebase, GT_MICROSECOND);
    if (run->start - thread->drained.last_poll_end < longest_gap)
        run->start = thread->drained.last_poll_end;
    for (; tail + 1 != head; tail++) {
        const struct gt_event *next = &lane->events[(tail + 1) & (lane->capacity - 1)];
        if (!is_empty_poll(next) || next->path != run->path ||
            next->start - run->end >= longest_gap)
            break;
        run->end = next->end;
        run->details.count++;
    }
    thread->drained.last_poll_end = run->end;
    return tail;
}

GT_INLINE void stamp(const struct gt_timebase *clock, uint16_t thread, struct gt_event *event)
{
    uint64_t start = gt_timebase_ns(clock, event->start);
    uint64_t end = gt_timebase_ns(clock, event->end);
    event->thread = thread;
    event->start = start;
    event->end = gt_max(start, end);
}

/* Takes events up to the first poll or reading, and returns how many. */
static uint32_t drain_plain(struct gt_thread *thread, struct gt_event *first, size_t most)
{
    const struct gt_timebase clock = timebase;
    const struct gt_event *end = first + gt_min(most, make_room());
    const struct gt_event *last_mark = NULL;
    uint64_t mark_ns = thread->drained.last_mark_ns;
    uint16_t index = thread->index;
    struct gt_event *event = first;
    for (; event < end; event++) {
        if (gt_likely(event->kind == GT_EVENT_CALL)) {
            if (gt_unlikely(is_empty_poll(event)))
                break;
            stamp(&clock, index, event);
        } else if (event->kind == GT_EVENT_BEGIN || event->kind == GT_EVENT_END) {
            mark_ns = gt_max(mark_ns, gt_timebase_ns(&clock, event->start));
            event->start = event->end = mark_ns;
            event->thread = index;
            last_mark = event;
        } else if (event->kind != GT_EVENT_PROGRESS) {
            stamp(&clock, index, event);
        } else {
            break;
        }
    }
    emit_many(first, (size_t)(event - first));
    thread->drained.last_mark_ns = mark_ns;
    if (last_mark)
        thread->drained.mark = last_mark->kind == GT_EVENT_BEGIN
                                   ? last_mark->path
                                   : (uint32_t)gt_path(last_mark->path)->parent;
    return (uint32_t)(event - first);
}

static void drain_thread(struct gt_thread *thread, uint32_t head)
{
    struct gt_lane *lane = &thread->lane;
    for (uint32_t tail = lane->tail; tail != head;) {
        uint32_t place = tail & (lane->capacity - 1);
        struct gt_event *event = &lane->events[place];
        thread->drained.open_call = 0;
        if (is_empty_poll(event)) {
            tail = merge_polls(thread, tail, head) + 1;
            stamp(&timebase, thread->index, event);
            emit(event);
            continue;
        }
        thread->drained.last_poll_end = 0;
        if (event->kind == GT_EVENT_PROGRESS) {
            tail++;
            stamp(&timebase, thread->index, event);
            drain_reading(thread, event);
        } else {
            tail += drain_plain(thread, event, gt_min(head - tail, lane->capacity - place));
        }
    }
    atomic_store_explicit(&lane->tail, head, memory_order_release);

    struct gt_event sample;
    while (gt_samples_take(&thread->samples, &sample)) {
        stamp(&timebase, thread->index, &sample);
        emit(&sample);
    }
}

static void drain_gpu(uint32_t head)
{
    struct gt_lane *lane = &gt_gpu_lane;
    for (uint32_t tail = lane->tail; tail != head; tail++) {
        struct gt_event *event = &lane->events[tail & (lane->capacity - 1)];
        event->start = gt_excess(event->start, timebase.origin_ns);
        event->end = gt_excess(event->end, timebase.origin_ns);
        if (event->kind == GT_EVENT_WORK)
            gt_tie_to_launch(&fold.launches, event);
        emit(event);
    }
    atomic_store_explicit(&lane->tail, head, memory_order_release);
}

static uint32_t head_of(const struct gt_lane *lane)
{
    return atomic_load_explicit(&lane->head, memory_order_acquire);
}

static void follow_window(uint64_t now_ns)
{
    is_paused = !gt_window_is_near(fold.sweep.totals.overall.wall_ns, now_ns);
    follows_pause |= is_paused;
    if (is_paused)
        gt_timeline_end_chunk();
}

/*
 * The heads are read in the reverse of the order in which the lanes are drained. So the fold has
 * seen the launch of every record, and every launch that could overlap the lead thread's events.
 */
static void drain_all(void)
{
    uint32_t gpu_head = head_of(&gt_gpu_lane);
    uint32_t lead_head = lead ? head_of(&lead->lane) : 0;
    follow_window(gt_timebase_ns(&timebase, gt_timebase_calibrate(&timebase)));
    reading_interval = gt_timebase_ticks_in(&timebase, reading_interval_ns);
    GT_EACH (thread, &threads)
        if (*thread != lead)
            drain_thread(*thread, head_of(&(*thread)->lane));
    if (lead)
        drain_thread(lead, lead_head);
    drain_gpu(gpu_head);
}

void gt_drain(void)
{
    /* Samples may lie in a new library. The loader's lock must never be awaited under ours. */
    gt_modules_refresh();
    lock_drain();
    drain_all();
    unlock_drain();
}

void gt_lane_make_room(struct gt_lane *lane)
{
    int saved_errno = errno;
    uint32_t head = lane->head;
    /* In the child of a fork, the lock may be held by a thread that no longer exists. */
    if (!gt_is_recording())
        lane->tail = head;
    else if (head - lane->tail == lane->capacity)
        gt_drain();
    else if (head - lane->tail >= lane->capacity / 2 && has_spare_core)
        gt_bell_ring(&gt_drain_bell);
    uint32_t tail = lane->tail;
    lane->limit = tail + (head - tail < lane->capacity / 2 ? lane->capacity / 2 : lane->capacity);
    errno = saved_errno;
}

static struct gt_thread_row observe(const struct gt_thread *thread)
{
    struct gt_thread_row row = { .index = thread->index, .system_id = (uint64_t)thread->system_id };
    uint64_t since = thread->open_since;
    uint32_t call = thread->open_call;
    /* A thread that moved on between these reads will have recorded as much. */
    if (call && since == thread->open_since) {
        row.open_call = call;
        row.open_since_ns = gt_timebase_ns(&timebase, since);
    }
    return row;
}

static void note_progress(const struct gt_thread_row *row, uint64_t now_ns, uint64_t absent_ns)
{
    struct gt_event progress = { .kind = GT_EVENT_PROGRESS,
                                 .thread = (uint16_t)row->index,
                                 .path = (uint32_t)row->open_call,
                                 .start = row->open_call ? row->open_since_ns : now_ns,
                                 .details.received = row->open_call ? 0 : absent_ns };
    progress.end = gt_max(progress.start, now_ns);
    emit(&progress);
}

/* Open calls are read before the lanes, so a call that returns meanwhile is seen in one of them. */
static void advance_to_now(struct gt_snapshot *snapshot)
{
    gt_count_helper_cpu();
    uint64_t busy_ns = lead ? gt_clock_ns(lead->cpu_clock) + gt_helper_cpu_ns() : 0;
    uint64_t now_ns = gt_timebase_ns(&timebase, gt_timebase_calibrate(&timebase));
    snapshot->threads.count = 0;
    GT_EACH (thread, &threads)
        gt_vec_add(&snapshot->threads, observe(*thread));
    drain_all();

    for (size_t i = 0; i < snapshot->threads.count; i++) {
        const struct gt_thread_row *row = &snapshot->threads.items[i];
        if (threads.items[i] == lead)
            note_progress(row, now_ns,
                          gt_absence_since(&last_reading, (struct gt_reading){ now_ns, busy_ns }));
        else if (row->open_call)
            note_progress(row, now_ns, 0);
        threads.items[i]->drained.open_call = (uint32_t)row->open_call;
    }
    if (!lead)
        note_progress(&(struct gt_thread_row){ .index = fold.sweep.totals.overall.lead_thread },
                      now_ns, 0);
}

bool gt_drain_checkpoint(bool is_final, struct gt_snapshot *snapshot)
{
    static struct gt_sweep view;
    lock_drain();
    advance_to_now(snapshot);
    gt_timeline_end_chunk();
    gt_timeline_describe(&snapshot->process);
    gt_window_describe(snapshot);
    bool has_view = gt_fold_view(&fold, is_final, &view);
    unlock_drain();
    snapshot->totals = view.totals;
    return has_view;
}

bool gt_drain_start(const struct gt_timebase *started)
{
    cpu_set_t cores;
    has_spare_core = sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > 1;
    timebase = *started;
    gt_gpu_lane.capacity = GPU_LANE_EVENTS;
    gt_gpu_lane.events = calloc(GPU_LANE_EVENTS, sizeof(struct gt_event));
    return gt_gpu_lane.events && gt_fold_init(&fold, &gt_names, first_slice_ns);
}

bool gt_drain_add_thread(struct gt_thread *thread)
{
    lock_drain();
    bool added = threads.count < MAX_THREADS && gt_vec_add(&threads, thread);
    /* Numbers come round again after 65,536 threads, but never to the lead's. */
    if (next_index == fold.sweep.totals.overall.lead_thread && threads.count > 1)
        next_index++;
    thread->index = next_index++;
    unlock_drain();
    return added;
}

void gt_drain_remove_thread(struct gt_thread *thread)
{
    gt_modules_refresh();
    lock_drain();
    drain_all();
    GT_EACH (entry, &threads)
        if (*entry == thread)
            *entry = threads.items[--threads.count];
    if (thread == lead)
        lead = NULL;
    unlock_drain();
}

void gt_drain_visit_threads(void (*visit)(struct gt_thread *thread, void *context), void *context)
{
    lock_drain();
    GT_EACH (thread, &threads)
        visit(*thread, context);
    unlock_drain();
}

static void change_lead(struct gt_thread *thread)
{
    drain_all();
    uint64_t now_ns = gt_timebase_ns(&timebase, gt_ticks());
    /* The first lead takes over the time since the library's load, whatever it was doing. */
    if (lead) {
        lead->next_reading = UINT64_MAX;
        note_progress(&(struct gt_thread_row){ .index = lead->index }, now_ns, 0);
    }
    lead = thread;
    thread->next_reading = 0;
    last_reading.time_ns = now_ns;
    last_reading.busy_ns = gt_clock_ns(thread->cpu_clock) + gt_helper_cpu_ns();
    emit(&(struct gt_event){ .kind = GT_EVENT_CONTEXT,
                             .start = now_ns,
                             .end = now_ns,
                             .thread = thread->index,
                             .path = thread->drained.mark,
                             .details.flags = GT_LEADS });
}

void gt_drain_lead(struct gt_thread *thread)
{
    lock_drain();
    if (thread != lead)
        change_lead(thread);
    unlock_drain();
}

void gt_switch_window(bool is_on)
{
    if (!gt_is_recording() || !gt_window_follows_program())
        return;
    int saved_errno = errno;
    lock_drain();
    drain_all();
    uint64_t now_ns = gt_timebase_ns(&timebase, gt_ticks());
    /* With the lead thread's time told up to now, only GPU work can keep the timeline going. */
    if (lead && lead == gt_current_thread) {
        struct gt_thread_row row = observe(lead);
        note_progress(&row, now_ns, 0);
    }
    gt_window_switch(is_on, now_ns);
    follow_window(now_ns);
    unlock_drain();
    errno = saved_errno;
}

uint64_t gt_reading_interval(void)
{
    return atomic_load_explicit(&reading_interval, memory_order_relaxed);
}
