#include "preload/record/recorder.h"

#include "common/base/files.h"
#include "common/format/totals_file.h"
#include "preload/record/drain.h"
#include "preload/record/facts.h"
#include "preload/record/timeline.h"
#include "preload/record/writer.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum {
    HELPER_THREADS = 2
};

static const uint64_t tick_ns = 250 * GT_MILLISECOND;
static const uint64_t patience_ns = 5 * GT_SECOND;
static const uint32_t final_request = UINT32_MAX;

static _Atomic(void (*)(void)) tick_hooks[4];
static _Atomic size_t tick_hook_count;
static _Atomic uint32_t requested;
static _Atomic bool exited_normally;
static GT_THREAD_LOCAL bool holds_modules_for_fork;

void gt_recorder_on_tick(void (*hook)(void))
{
    tick_hooks[tick_hook_count++] = hook;
}

static void checkpoint(uint32_t request)
{
    static struct gt_snapshot snapshot;
    static gt_bytes encoded;
    bool is_final = request == final_request;
    for (size_t i = 0; i < GT_COUNT(tick_hooks); i++)
        if (tick_hooks[i] && !is_final)
            tick_hooks[i]();
    gt_modules_refresh();
    gt_facts_describe(&snapshot);
    snapshot.process.complete = is_final && exited_normally;
    bool is_ready = gt_drain_checkpoint(snapshot.process.complete, &snapshot);

    gt_names_lock();
    snapshot.names = gt_names;
    gt_names_unlock();
    if (!is_ready || !gt_totals_prepare(&snapshot, &encoded))
        encoded.count = 0;
    gt_writer_set_totals(&encoded, request, is_final);
}

/* After pthread_exit in main, a process lives until its last thread ends. Ours must not count. */
static void exit_if_only_helpers_remain(void)
{
    enum {
        THREADS_FIELD = 20
    };
    uint64_t threads = gt_main_thread_has_ended() ? gt_process_status(0, THREADS_FIELD) : 0;
    if (threads && threads <= HELPER_THREADS + 1)
        exit(0);
}

/* Ticks fall on multiples of the time of day, so that all ranks pause together. */
static uint64_t time_to_next_tick(void)
{
    return tick_ns - gt_clock_ns(CLOCK_REALTIME) % tick_ns;
}

static void run_fold_thread(void)
{
    uint32_t served = 0;
    uint64_t next_tick = 0;
    while (served != final_request) {
        uint32_t seen = gt_drain_bell.rings;
        uint32_t request = requested;
        if (request != served || gt_clock_ns(CLOCK_MONOTONIC) >= next_tick) {
            checkpoint(served = request);
            next_tick = gt_clock_ns(CLOCK_MONOTONIC) + time_to_next_tick();
            exit_if_only_helpers_remain();
        } else {
            gt_drain();
        }
        gt_count_helper_cpu();
        gt_bell_wait(&gt_drain_bell, seen, gt_excess(next_tick, gt_clock_ns(CLOCK_MONOTONIC)));
    }
}

static void before_fork(void)
{
    holds_modules_for_fork = gt_is_recording();
    if (holds_modules_for_fork)
        gt_modules_lock();
}

static void after_fork_in_parent(void)
{
    if (holds_modules_for_fork)
        gt_modules_unlock();
}

/* The child shares our files and has none of our threads. It never scans modules again. */
static void after_fork_in_child(void)
{
    gt_recording = false;
    gt_current_thread = NULL;
}

static void note_identity(const struct gt_recorder_setup *setup)
{
    struct gt_process process = setup->process;
    process.program_text = gt_intern_text(setup->program);
    process.run_text = gt_intern_text(gt_base_name(setup->folder));
    process.origin_clock_ns = setup->timebase->origin_ns;
    gt_facts_start(process);
}

bool gt_recorder_start(const struct gt_recorder_setup *setup, struct gt_error *error)
{
    const struct gt_config *config = setup->config;
    bool with_timeline = config->mode == GT_MODE_TRACE;
    if (!gt_names_start() || !gt_drain_start(setup->timebase) ||
        !gt_threads_start(setup->thread_hooks))
        return gt_fail(error, "cannot start: %s", strerror(errno));
    if (!gt_writer_start(setup->folder, setup->process.rank, with_timeline, error))
        return false;
    note_identity(setup);
    gt_timeline_start(with_timeline, setup->process.origin_real_ns);
    gt_timeline_set_cap(gt_config_timeline_cap(config, setup->process.world_size));
    gt_call_paths_start(config->call_paths);
    gt_modules_refresh();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

    gt_recording = true;
    struct gt_thread *thread = gt_this_thread();
    if (thread)
        gt_drain_lead(thread);
    if (thread && gt_start_helper("gputrace-fold", run_fold_thread))
        return true;
    gt_recording = false;
    gt_current_thread = NULL;
    return gt_fail(error, "cannot start a thread: %s", strerror(errno));
}

void gt_recorder_save(void)
{
    uint32_t last = requested;
    if (!gt_is_recording() || last == final_request)
        return;
    atomic_compare_exchange_strong(&requested, &last, last + 1);
    gt_bell_ring(&gt_drain_bell);
    gt_writer_await(last == final_request ? last : last + 1, patience_ns);
}

void gt_recorder_finish(bool is_complete)
{
    if (!gt_is_recording())
        return;
    if (is_complete && gt_current_thread)
        gt_marks_catch_up(gt_current_thread);
    exited_normally = is_complete;
    requested = final_request;
    if (gt_is_helper_thread)
        checkpoint(final_request);
    gt_bell_ring(&gt_drain_bell);
    if (!gt_writer_await(final_request, patience_ns))
        gt_say("the disk did not answer in time; the report may lack the end of this rank");
    gt_recording = false;
}
