/* A program without MPI that starts, ends and treats its process in the ways that real ones do. */
#include "gputrace.h"
#include "support.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int errno_at_start;

static void exit_with(char **arguments)
{
    puts("result 42");
    exit(whole_number(arguments[0]));
}

static void take_time(char **arguments)
{
    sleep_for(strtod(arguments[0], NULL));
}

/* Enough marks to fill the thread's buffer many times, under a running sampler. */
static void keep_errno(char **arguments)
{
    (void)arguments;
    int changes = 0;
    for (int i = 0; i < 200000; i++) {
        errno = EDOM;
        gputrace_begin(i % 2 ? "odd" : "even_2");
        gputrace_end();
        changes += errno != EDOM;
    }
    errno = EDOM;
    COMPUTE_FOR(0.05);
    print_value("changes", changes + (errno != EDOM));
    print_value("at_start", errno_at_start);
}

static void mark_many_times(const char *name)
{
    for (int i = 0; i < 20000; i++) {
        gputrace_begin(name);
        gputrace_end();
    }
}

static void start_children(char **arguments)
{
    mark_many_times("parent");
    pid_t child = fork();
    if (child == 0) {
        mark_many_times("child");
        exit(7);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    print_value("forked", WEXITSTATUS(status));
    status = system(arguments[0]); /* NOLINT(cert-env33-c) */
    print_value("system", WEXITSTATUS(status));
    mark_many_times("parent");
}

static void *outlive_main(void *unused)
{
    gputrace_begin("late");
    sleep_for(0.3);
    gputrace_end();
    puts("finished 1");
    return unused;
}

static void leave_main_thread(char **arguments)
{
    (void)arguments;
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

static void get_killed(char **arguments)
{
    (void)arguments;
    mark_many_times("before");
    gputrace_begin("last");
    sleep_for(1);
    (void)raise(SIGKILL);
}

/* As under `2>&1 | head`. */
static void lose_standard_error(char **arguments)
{
    (void)arguments;
    int ends[2];
    REQUIRE(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
}

static void change_folder(char **arguments)
{
    REQUIRE(chdir(arguments[0]) == 0);
    sleep_for(0.3);
    mark_many_times("moved");
}

static void exit_at_once(int signal)
{
    (void)signal;
    exit(3); /* NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp) */
}

/* As a solver does that is told of its time limit. */
static void exit_from_handler_soon(void)
{
    REQUIRE(signal(SIGALRM, exit_at_once) != SIG_ERR);
    ualarm(30000, 0);
}

static void exit_in_malloc(char **arguments)
{
    (void)arguments;
    exit_from_handler_soon();
    for (;;) {
        void *volatile block = malloc(5000);
        free(block);
    }
}

static void exit_in_marks(char **arguments)
{
    (void)arguments;
    exit_from_handler_soon();
    for (;;)
        mark_many_times("busy");
}

static int open_and_close(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    void *library = dlopen(info->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    return library ? dlclose(library) : 0;
}

static void inspect_libraries(char **arguments)
{
    (void)arguments;
    for (double end = wall_clock() + 0.8; wall_clock() < end;)
        dl_iterate_phdr(open_and_close, NULL);
}

static void reuse_standard_error(char **arguments)
{
    (void)fclose(stderr);
    FILE *results = fopen(arguments[0], "w");
    REQUIRE(results && fputs("result 42\n", results) >= 0 && fflush(results) == 0);
}

static void compute_for(double seconds)
{
    for (double end = wall_clock() + seconds; wall_clock() < end;)
        continue;
}

static void block_signals(char **arguments)
{
    (void)arguments;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    REQUIRE(sigprocmask(SIG_BLOCK, &all, &before) == 0);
    compute_for(0.1);
    REQUIRE(sigtimedwait(&all, NULL, &(struct timespec){ 0 }) == -1 && errno == EAGAIN);
    REQUIRE(sigprocmask(-1, &all, NULL) == -1 && errno == EINVAL);
    REQUIRE(pthread_sigmask(SIG_SETMASK, &before, NULL) == 0);
    compute_for(0.2);
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "exit", exit_with },
        { "sleep", take_time },
        { "errno", keep_errno },
        { "children", start_children },
        { "pthread-exit", leave_main_thread },
        { "killed", get_killed },
        { "broken-stderr", lose_standard_error },
        { "chdir", change_folder },
        { "block-signals", block_signals },
        { "exit-in-malloc", exit_in_malloc },
        { "exit-in-marks", exit_in_marks },
        { "inspect-libraries", inspect_libraries },
        { "reuse-stderr", reuse_standard_error },
    };
    (void)count;
    errno_at_start = errno;
    return run_case(cases, COUNT(cases), arguments);
}
