/* A program without MPI that does what a preloaded library least expects. */
#include "gputrace.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void mark(const char *name, int times)
{
    for (int i = 0; i < times; i++) {
        gputrace_begin(name);
        gputrace_end();
    }
}

static void print_peak_memory(const char *label)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    print_value(label, (double)usage.ru_maxrss);
}

static void run_thread(void *(*routine)(void *), size_t stack_size)
{
    pthread_t thread;
    pthread_attr_t attributes;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(!stack_size || pthread_attr_setstacksize(&attributes, stack_size) == 0);
    REQUIRE(pthread_create(&thread, &attributes, routine, NULL) == 0);
    pthread_join(thread, NULL);
}

static void *mark_once(void *unused)
{
    mark("task", 1);
    return unused;
}

static void start_many_threads(char **arguments)
{
    for (int i = 0; i < whole_number(arguments[0]); i++) {
        run_thread(mark_once, 0);
        if (i == 100)
            print_peak_memory("early_kb");
    }
    print_peak_memory("last_kb");
}

/* Enough marks that the thread empties its own buffer, with samples in between. */
static void *mark_and_compute(void *unused)
{
    mark("task", 20000);
    COMPUTE_FOR(0.1);
    return unused;
}

static void use_smallest_stack(char **arguments)
{
    (void)arguments;
    run_thread(mark_and_compute, PTHREAD_STACK_MIN);
}

static void mark_million_names(char **arguments)
{
    gputrace_begin("all");
    for (int i = 0; i < 1000000; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, arguments[0], i);
        mark(name, 1);
        if (i == 100000)
            print_peak_memory("early_kb");
    }
    gputrace_end();
    print_peak_memory("last_kb");
}

static void trap_float_errors(char **arguments)
{
    (void)arguments;
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    mark("task", 200000);
    REQUIRE(fegetexcept() == FE_ALL_EXCEPT && !fetestexcept(FE_ALL_EXCEPT));
}

/* Every descriptor that the library may have had becomes the program's own file. */
static void take_all_descriptors(char **arguments)
{
    enum {
        DESCRIPTORS = 1000
    };
    mark("task", 20000);
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        close(fd);
    int results = open(arguments[0], O_WRONLY | O_CREAT, 0666);
    for (int fd = results + 1; fd < DESCRIPTORS; fd++)
        dup2(results, fd);
    sleep_for(0.3);
    mark("task", 20000);
    REQUIRE(write(results, "result 42\n", 10) == 10);
}

static void clear_environment(char **arguments)
{
    (void)arguments;
    clearenv();
    mark("task", 20000);
}

static volatile sig_atomic_t urgent_signals;

static void count_signal(int signal)
{
    (void)signal;
    urgent_signals++;
}

static void handle_sampling_signal(char **arguments)
{
    (void)arguments;
    REQUIRE(signal(SIGURG, count_signal) != SIG_ERR);
    COMPUTE_FOR(0.1);
    (void)raise(SIGURG);
    print_value("signals", urgent_signals);
}

static void list_handlers(char **arguments)
{
    (void)arguments;
    struct sigaction action;
    for (int signal = 1; signal < SIGRTMAX; signal++)
        if (signal != SIGURG && sigaction(signal, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL)
            printf("%d\n", signal);
}

static void wait_for_status(pid_t child, int expected)
{
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == expected);
}

ROUTINE pid_t start_by_vfork(const char *command)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execlp(command, command, NULL);
        _exit(9);
    }
    return child;
}

/* The children share the parent's memory, and none of their endings is the parent's. */
static void start_sharing_children(char **arguments)
{
    mark("task", 1);
    wait_for_status(start_by_vfork(arguments[0]), 0);
    wait_for_status(start_by_vfork("no-such-program"), 9);
    pid_t child;
    REQUIRE(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    wait_for_status(child, 0);
    mark("task", 1);
}

/* Copying this many pages' tables takes longer than a period of the sampler. */
static void fork_slowly(char **arguments)
{
    (void)arguments;
    const size_t size = (size_t)512 << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    memory[0] = 1;
    for (size_t at = 0; at < size; at += 4096)
        (void)*(volatile char *)&memory[at];
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    wait_for_status(child, 7);
    mark("task", 1);
}

static pthread_t pooled;
static _Atomic bool pool_must_end;

static void *serve_pool(void *unused)
{
    mark("task", 1);
    while (!pool_must_end)
        sleep_for(0.001);
    mark("task", 1);
    return unused;
}

static void end_pool(void)
{
    pool_must_end = true;
    REQUIRE(!pooled || pthread_join(pooled, NULL) == 0);
}

/* As early as a library's constructor, so that this handler runs after the tracer's. */
static void register_pool(void)
{
    pthread_atfork(end_pool, NULL, NULL);
}
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = register_pool;

static void fork_with_pool(char **arguments)
{
    (void)arguments;
    REQUIRE(pthread_create(&pooled, NULL, serve_pool, NULL) == 0);
    sleep_for(0.05);
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    wait_for_status(child, 7);
}

/* Each form of exec runs `sh -c 'echo $WORD; exit 5'`. */
static void run_shell(char **arguments)
{
    static const char shell[] = "/bin/sh";
    char *words[] = { "sh", "-c", "echo $WORD; exit 5", NULL };
    char *own[] = { "WORD=given", NULL };
    const char *form = arguments[0];
    mark("task", 3);
    if (strcmp(form, "execl") == 0)
        execl(shell, words[0], words[1], words[2], NULL);
    if (strcmp(form, "execlp") == 0)
        execlp(words[0], words[0], words[1], words[2], NULL);
    if (strcmp(form, "execle") == 0)
        execle(shell, words[0], words[1], words[2], NULL, own);
    if (strcmp(form, "execv") == 0)
        execv(shell, words);
    if (strcmp(form, "execvp") == 0)
        execvp(words[0], words);
    if (strcmp(form, "execve") == 0)
        execve(shell, words, own);
    if (strcmp(form, "execvpe") == 0)
        execvpe(words[0], words, own);
    if (strcmp(form, "fexecve") == 0)
        fexecve(open(shell, O_RDONLY), words, own);
}

static void die_after_failed_exec(char **arguments)
{
    REQUIRE(execv("/no/such/program", arguments) == -1 && errno == ENOENT);
    mark("task", 3);
    sleep_for(0.5);
    (void)raise(SIGKILL);
}

static void crash_at_once(char **arguments)
{
    (void)arguments;
    (void)raise(SIGKILL);
}

static void exit_at_once(int signal)
{
    (void)signal;
    exit(3); /* NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp) */
}

/* malloc_stats prints with malloc's lock held, so a broken pipe brings a signal just then. */
static void exit_with_malloc_locked(char **arguments)
{
    (void)arguments;
    int ends[2];
    REQUIRE(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    REQUIRE(signal(SIGPIPE, exit_at_once) != SIG_ERR);
    for (int i = 0; i < 500; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%d things", i);
        mark(name, 1);
    }
    malloc_stats();
}

static void mark_with_pauses(char **arguments)
{
    for (int i = 0; i < whole_number(arguments[0]); i++) {
        mark("task", 5000);
        sleep_for(0.01);
    }
    puts("result 42");
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "many-threads", start_many_threads },
        { "small-stack", use_smallest_stack },
        { "million-names", mark_million_names },
        { "float-traps", trap_float_errors },
        { "descriptors", take_all_descriptors },
        { "clearenv", clear_environment },
        { "sigurg", handle_sampling_signal },
        { "handlers", list_handlers },
        { "slow-fork", fork_slowly },
        { "fork-with-pool", fork_with_pool },
        { "vfork", start_sharing_children },
        { "exec", run_shell },
        { "failed-exec", die_after_failed_exec },
        { "crash", crash_at_once },
        { "malloc-locked", exit_with_malloc_locked },
        { "marks", mark_with_pauses },
    };
    (void)count;
    return run_case(cases, COUNT(cases), arguments);
}
