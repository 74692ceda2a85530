#include "preload/probe/sampler.h"

#include "preload/probe/process.h"
#include "preload/record/drain.h"
#include "preload/record/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/*
 * Ignored by default, so one that is pending at exec or in a thread that we have left is harmless.
 * A CPU timer fires only while its thread runs, so it does not cut a sleep or a read short.
 */
static const int sample_signal = SIGURG;

static _Atomic uint64_t period_ns;
static bool unwinds;
static pid_t sampled_pid;

static bool is_on_own_stack(const struct gt_thread *thread, uintptr_t sp)
{
    return sp >= thread->stack_bottom + GT_RED_ZONE && sp < thread->stack_top;
}

/* A cuInit that fails ends unannounced. It has no frame, and is over once other code runs. */
static bool is_in_call(struct gt_thread *thread, uintptr_t ip)
{
    if (!atomic_load_explicit(&thread->open_call, memory_order_relaxed))
        return false;
    const struct gt_loaded_module *module = thread->call_frame ? NULL : gt_module_at(ip);
    if (!module || gt_matches(gt_base_name(gt_module_file(module->id)),
                              "libcu* libnv* libc.so* libc-2* libdl* libpthread* libstdc++* ld-* "
                              "ld64* linux-vdso* libgputrace*"))
        return true;
    atomic_store_explicit(&thread->open_call, 0, memory_order_release);
    return false;
}

static void take_sample(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    struct gt_thread *thread = gt_current_thread;
    /* Time in MPI and CUDA calls is measured exactly, and spinning there is not work. */
    if (!thread || info->si_code != SI_TIMER ||
        is_in_call(thread, gt_interrupted_registers(context).ip))
        return;
    struct gt_sample sample = { .registers = gt_interrupted_registers(context),
                                .weight = 1 + (uint32_t)info->si_overrun,
                                .mark = gt_current_mark(thread) };
    if (unwinds && is_on_own_stack(thread, sample.registers.sp) && !gt_modules_may_be_stale())
        sample.stack_top = thread->stack_top;
    if (gt_samples_add(&thread->samples, &sample))
        gt_bell_ring(&gt_drain_bell);
}

/* What was left of the period is kept, so a thread that often blocks signals is still sampled. */
static void set_paused(struct gt_thread *thread, bool is_paused)
{
    if (!thread || !thread->has_sample_timer || is_paused == (thread->paused_sample_ns != 0))
        return;
    int saved_errno = errno;
    struct itimerspec schedule = { gt_timespec(period_ns), gt_timespec(thread->paused_sample_ns) };
    struct itimerspec before;
    /* It fails in the child of a vfork, which shares this memory but has no timers. */
    if (timer_settime(thread->sample_timer, 0, &schedule, &before) == 0)
        thread->paused_sample_ns = is_paused ? 1 + (uint64_t)before.it_value.tv_sec * GT_SECOND +
                                                   (uint64_t)before.it_value.tv_nsec
                                             : 0;
    errno = saved_errno;
}

static void start_timer(struct gt_thread *thread)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sample_signal };
    event._sigev_un._tid = thread->system_id;
    if (!period_ns || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &thread->sample_timer) != 0)
        return;
    thread->has_sample_timer = true;
    thread->paused_sample_ns = period_ns;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    set_paused(thread, sigismember(&blocked, sample_signal));
}

static void stop_timer(struct gt_thread *thread)
{
    if (atomic_exchange(&thread->has_sample_timer, false))
        timer_delete(thread->sample_timer);
}

static void stop_timer_of(struct gt_thread *thread, void *unused)
{
    (void)unused;
    stop_timer(thread);
}

/* The child of a vfork shares our memory, but has handlers of its own. */
static void give_way_to(void (*handler)(int signal))
{
    if (!period_ns || getpid() != sampled_pid)
        return;
    int saved_errno = errno;
    period_ns = 0;
    gt_sampling_was_stopped = true;
    gt_drain_visit_threads(stop_timer_of, NULL);
    if (handler != SIG_DFL && handler != SIG_IGN && gt_process_speaks_for_job())
        gt_say("the program handles SIGURG itself, so sampling has stopped");
    errno = saved_errno;
}

/* For a handler that was installed past the hooks below. */
static void give_way_to_program(void)
{
    struct sigaction current;
    if (period_ns && sigaction(sample_signal, NULL, &current) == 0 &&
        current.sa_sigaction != take_sample)
        give_way_to(current.sa_handler);
}

/* A fork that takes longer than the period would be interrupted and restarted for ever. */
static GT_THREAD_LOCAL sigset_t mask_before_fork;

static void before_fork(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, sample_signal);
    pthread_sigmask(SIG_BLOCK, &blocked, &mask_before_fork);
}

static void after_fork(void)
{
    pthread_sigmask(SIG_SETMASK, &mask_before_fork, NULL);
}

uint64_t gt_sampler_start(const struct gt_config *config, struct gt_thread_hooks *hooks)
{
    *hooks = (struct gt_thread_hooks){ start_timer, stop_timer };
    struct sigaction action = { .sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART };
    struct sigaction current;
    /* No handler of the program's may jump out of ours halfway. */
    sigfillset(&action.sa_mask);
    if (!config->sample_hz || sigaction(sample_signal, NULL, &current) != 0 ||
        current.sa_handler != SIG_DFL || sigaction(sample_signal, &action, NULL) != 0)
        return 0;
    unwinds = config->call_paths;
    sampled_pid = getpid();
    period_ns = GT_SECOND / config->sample_hz;
    pthread_atfork(before_fork, after_fork, after_fork);
    gt_recorder_on_tick(give_way_to_program);
    return period_ns;
}

struct thread_start {
    void *(*routine)(void *argument);
    void *argument;
};

static void *start_sampled_thread(void *boxed)
{
    struct thread_start start = *(struct thread_start *)boxed;
    free(boxed);
    gt_this_thread();
    return start.routine(start.argument);
}

/* OpenMP workers make no call that would show them to us. */
GT_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attr,
                             void *(*routine)(void *), void *arg)
{
    static _Atomic(gt_function) next;
    __typeof__(&pthread_create) create =
        (__typeof__(create))gt_next_function(&next, "pthread_create");
    bool is_sampled = period_ns && gt_is_recording() && !gt_is_helper_thread;
    struct thread_start *start = is_sampled ? malloc(sizeof *start) : NULL;
    if (!start)
        return create(thread, attr, routine, arg);
    *start = (struct thread_start){ routine, arg };
    int result = create(thread, attr, start_sampled_thread, start);
    if (result != 0)
        free(start);
    return result;
}

typedef int mask_function(int how, const sigset_t *set, sigset_t *before);

/*
 * A thread that blocks our signal is not sampled meanwhile. The signal would stay pending, and
 * then come out of a sigwait, or cut short a ppoll that unblocks it.
 */
static int change_mask(mask_function *change, int how, const sigset_t *set, sigset_t *before)
{
    bool names_ours = set && sigismember(set, sample_signal);
    bool unblocks = names_ours ? how == SIG_UNBLOCK : set && how == SIG_SETMASK;
    if (names_ours && (how == SIG_BLOCK || how == SIG_SETMASK))
        set_paused(gt_current_thread, true);
    int result = change(how, set, before);
    if (unblocks && result == 0)
        set_paused(gt_current_thread, false);
    return result;
}

static mask_function *next_pthread_sigmask(void)
{
    static _Atomic(gt_function) next;
    return (mask_function *)gt_next_function(&next, "pthread_sigmask");
}

static _Atomic(gt_function) next_sigaction;
static _Atomic(gt_function) next_signal;

/* These hooks may be called from a signal handler, where it is too late to look anything up. */
__attribute__((constructor)) static void find_signal_functions(void)
{
    next_pthread_sigmask();
    gt_next_function(&next_sigaction, "sigaction");
    gt_next_function(&next_signal, "signal");
}

/* A program may take every signal for a crash, and must not get a sample meanwhile. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
GT_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    if (number == sample_signal && action && action->sa_sigaction != take_sample)
        give_way_to(action->sa_handler);
    return ((__typeof__(&sigaction))gt_next_function(&next_sigaction, "sigaction"))(number, action,
                                                                                    before);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
GT_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    if (number == sample_signal)
        give_way_to(handler);
    return ((__typeof__(&signal))gt_next_function(&next_signal, "signal"))(number, handler);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
GT_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
    return change_mask(next_pthread_sigmask(), how, set, before);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
GT_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
    int cause = change_mask(next_pthread_sigmask(), how, set, before);
    if (cause)
        errno = cause;
    return cause ? -1 : 0;
}
