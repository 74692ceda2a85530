#include "preload/record/recorder.h"

#include "common/base/files.h"
#include "common/format/totals_file.h"
#include "preload/record/drain.h"
#include "preload/record/facts.h"
#include "preload/record/patience.h"
#include "preload/record/task.h"
#include "preload/record/timeline.h"
#include "preload/record/usage.h"
#include "preload/record/window.h"
#include "preload/record/writer.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    HELPER_THREADS = 2
};

static const uint64_t tick_ns = 250 * GT_MILLISECOND;
static const uint32_t final_request = UINT32_MAX;

static _Atomic(void (*)(void)) tick_hooks[8];
static _Atomic size_t tick_hook_count;
static _Atomic uint32_t requested;
static _Atomic uint32_t request_at_exec; /* 0 unless the process is about to run another program */
static _Atomic bool exited_normally;
static _Atomic bool lead_was_in_call; /* at the latest checkpoint */
static pid_t recorded_pid;
static GT_THREAD_LOCAL bool holds_modules_for_fork;

void gt_recorder_on_tick(void (*hook)(void))
{
    tick_hooks[tick_hook_count++] = hook;
}

static bool is_before_exec(uint32_t request)
{
    return request && request == request_at_exec;
}

static bool lead_is_in_call(const struct gt_snapshot *snapshot)
{
    GT_EACH (thread, &snapshot->threads)
        if (thread->index == snapshot->totals.overall.lead_thread)
            return thread->open_call != 0;
    return false;
}

static void checkpoint(uint32_t request, bool is_tick)
{
    static struct gt_snapshot snapshot;
    static gt_bytes encoded;
    bool is_final = request == final_request;
    for (size_t i = 0; i < GT_COUNT(tick_hooks); i++)
        if (tick_hooks[i] && !is_final)
            tick_hooks[i]();
    /* Draining adds to the facts. */
    gt_drain();
    gt_facts_describe(&snapshot);
    gt_usage_describe(&snapshot, is_tick);
    gt_task_describe(&snapshot);
    snapshot.process.complete = is_final ? exited_normally : is_before_exec(request);
    bool is_ready = gt_drain_checkpoint(snapshot.process.complete, &snapshot);
    lead_was_in_call = lead_is_in_call(&snapshot);

    gt_names_lock();
    snapshot.names = gt_names;
    gt_names_unlock();
    if (!is_ready || !gt_totals_prepare(&snapshot, &encoded))
        encoded.count = 0;
    gt_writer_set_totals(&encoded, request, is_final);
}

static bool main_thread_has_ended(void)
{
    /* The kernel then withdraws this link, and reading it takes no descriptor from the program. */
    char status[128];
    if (readlink("/proc/self/exe", status, sizeof status) >= 0)
        return false;
    /* Only the state is proof: a container may hide the link of a live program. */
    gt_read_line("/proc/self/stat", status, sizeof status);
    const char *after_name = strrchr(status, ')');
    return after_name && gt_starts_with(after_name, ") Z");
}

/* After pthread_exit in main, a process lives until its last thread ends. Ours must not count. */
static void exit_if_only_helpers_remain(void)
{
    enum {
        THREADS_FIELD = 20
    };
    uint64_t threads = main_thread_has_ended() ? gt_process_status(0, THREADS_FIELD) : 0;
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
            /* An exec could cut a further checkpoint in half. */
            if (request != served || !is_before_exec(request))
                checkpoint(request, request == served);
            served = request;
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
    process.task = gt_task_start();
    gt_facts_start(process);
}

/* Asks the fold thread for a checkpoint. Returns whether it reached the disk in time. */
static bool save(bool is_last_before_exec, uint64_t timeout_ns)
{
    uint32_t last = requested;
    if (last == final_request)
        return false;
    request_at_exec = is_last_before_exec ? last + 1 : 0;
    uint32_t ours = atomic_compare_exchange_strong(&requested, &last, last + 1) ? last + 1 : last;
    gt_bell_ring(&gt_drain_bell);
    return gt_writer_await(ours, timeout_ns);
}

/* The child of a vfork shares all of our memory. */
static bool is_recording_this_process(void)
{
    return gt_is_recording() && getpid() == recorded_pid;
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
    gt_window_start(&config->window);
    gt_timeline_set_cap(gt_config_timeline_cap(config, setup->process.world_size));
    gt_call_paths_start(config->call_paths);
    gt_modules_refresh();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

    recorded_pid = getpid();
    gt_recording = true;
    struct gt_thread *thread = gt_this_thread();
    if (thread)
        gt_drain_lead(thread);
    if (thread && gt_start_helper("gputrace-fold", run_fold_thread)) {
        /* So that a program that crashes at once still leaves a run. */
        save(false, tick_ns);
        gt_usage_restart(thread);
        return true;
    }
    gt_recording = false;
    gt_current_thread = NULL;
    return gt_fail(error, "cannot start a thread: %s", strerror(errno));
}

bool gt_recorder_save(void)
{
    return is_recording_this_process() && save(false, GT_PATIENCE_NS);
}

void gt_recorder_before_exec(void)
{
    if (is_recording_this_process())
        save(true, GT_PATIENCE_NS);
}

void gt_recorder_exec_failed(void)
{
    if (is_recording_this_process())
        request_at_exec = 0;
}

bool gt_recorder_finish(bool is_complete)
{
    if (!is_recording_this_process())
        return true;
    /* MPICH dies of an error through exit. */
    is_complete &= !gt_current_thread || !gt_current_thread->open_call;
    if (is_complete && gt_current_thread)
        gt_marks_catch_up(gt_current_thread);
    exited_normally = is_complete;
    requested = final_request;
    if (gt_is_helper_thread)
        checkpoint(final_request, false);
    gt_bell_ring(&gt_drain_bell);
    bool is_saved = gt_writer_await(final_request, GT_PATIENCE_NS);
    gt_recording = false;
    return is_saved;
}

bool gt_recorder_finish_abruptly(bool is_complete)
{
    /* The exit handlers that flush GPU records will not run, but an ordinary checkpoint does. */
    return !is_recording_this_process() ||
           (gt_recorder_save() && gt_recorder_finish(is_complete && !lead_was_in_call));
}
