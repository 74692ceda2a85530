#include "preload/record/runtime.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

GT_THREAD_LOCAL bool gt_is_helper_thread;

static _Atomic uint64_t helper_cpu_ns;
static bool began_without_standard_error;

gt_function gt_find_function(void *library, const char *name)
{
    union {
        void *address;
        gt_function function;
    } found = { dlsym(library, name) };
    if (!found.address)
        dlerror();
    return found.function;
}

struct loaded_search {
    const char *patterns;
    char *path;
};

static int match_loaded(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct loaded_search *search = argument;
    return gt_matches(gt_base_name(info->dlpi_name), search->patterns) &&
           gt_format(search->path, PATH_MAX, "%s", info->dlpi_name);
}

bool gt_find_loaded(const char *patterns, char path[PATH_MAX])
{
    path[0] = '\0';
    return dl_iterate_phdr(match_loaded, &(struct loaded_search){ patterns, path });
}

gt_function gt_next_function(_Atomic(gt_function) *cache, const char *name)
{
    gt_function next = atomic_load_explicit(cache, memory_order_relaxed);
    if (!next) {
        int saved_errno = errno;
        next = gt_find_function(RTLD_NEXT, name);
        atomic_store_explicit(cache, next, memory_order_relaxed);
        errno = saved_errno;
    }
    return next;
}

void gt_note_standard_error(void)
{
    began_without_standard_error = fcntl(STDERR_FILENO, F_GETFD) < 0;
}

/* The stream outlives fclose, and then has no descriptor. */
bool gt_has_standard_error(void)
{
    return !began_without_standard_error && fileno(stderr) >= 0;
}

/* If standard error has no reader, or is past `ulimit -f`, the signal must not end the program. */
static void write_without_signals(const char *text, size_t length)
{
    sigset_t ours;
    sigset_t before;
    sigemptyset(&ours);
    sigaddset(&ours, SIGPIPE);
    sigaddset(&ours, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &ours, &before);
    if (write(STDERR_FILENO, text, length) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&ours, NULL, &(struct timespec){ 0 });
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void gt_say(const char *format, ...)
{
    int saved_errno = errno;
    char line[1024] = "gputrace: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);

    /* A path or a setting may hold control characters. */
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f')
            line[length] = '?';
    line[length++] = '\n';
    if (gt_has_standard_error())
        write_without_signals(line, length);
    errno = saved_errno;
}

struct helper {
    const char *name;
    void (*run)(void);
};

static void *run_helper(void *argument)
{
    struct helper helper = *(struct helper *)argument;
    gt_is_helper_thread = true;
    free(argument);
    gt_mask_float_traps();
    prctl(PR_SET_NAME, helper.name);
    helper.run();
    return NULL;
}

bool gt_start_helper(const char *name, void (*run)(void))
{
    struct helper *helper = malloc(sizeof *helper);
    if (!helper)
        return false;
    *helper = (struct helper){ name, run };

    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* The pthread_create hook leaves alone what a helper starts. */
    gt_is_helper_thread = true;
    errno = pthread_create(&thread, NULL, run_helper, helper);
    gt_is_helper_thread = false;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (errno) {
        free(helper);
        return false;
    }
    pthread_detach(thread);
    return true;
}

void gt_count_helper_cpu(void)
{
    static GT_THREAD_LOCAL uint64_t counted_ns;
    uint64_t used_ns = gt_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    atomic_fetch_add_explicit(&helper_cpu_ns, used_ns - counted_ns, memory_order_relaxed);
    counted_ns = used_ns;
}

uint64_t gt_helper_cpu_ns(void)
{
    return atomic_load_explicit(&helper_cpu_ns, memory_order_relaxed);
}

void gt_bell_ring(struct gt_bell *bell)
{
    int saved_errno = errno;
    atomic_fetch_add(&bell->rings, 1);
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT_MAX);
    errno = saved_errno;
}

void gt_bell_wait(struct gt_bell *bell, uint32_t seen, uint64_t timeout_ns)
{
    int saved_errno = errno;
    struct timespec timeout = gt_timespec(timeout_ns);
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, seen, &timeout);
    errno = saved_errno;
}

bool gt_bell_rings_within(struct gt_bell *bell, uint32_t seen, uint64_t timeout_ns)
{
    uint64_t deadline = gt_clock_ns(GT_CLOCK) + timeout_ns;
    for (uint64_t left = timeout_ns; left && bell->rings == seen;
         left = gt_excess(deadline, gt_clock_ns(GT_CLOCK)))
        gt_bell_wait(bell, seen, left);
    return bell->rings != seen;
}
