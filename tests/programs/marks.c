/* Phases from gputrace.h. This file is also compiled as C++. */
#include "gputrace.h"
#include "support.h"

#include <pthread.h>

static double timed_phase(const char *name, double seconds)
{
    double begin = wall_clock();
    gputrace_begin(name);
    sleep_for(seconds);
    gputrace_end();
    return wall_clock() - begin;
}

static void nest(char **arguments)
{
    (void)arguments;
    timed_phase("setup", 0);
    double inner = 0;
    double begin = wall_clock();
    gputrace_begin("solve");
    for (int i = 0; i < 3; i++)
        inner += timed_phase("cg", 0.1);
    COMPUTE_FOR(0.02);
    gputrace_end();
    print_value("solve", wall_clock() - begin);
    print_value("solve/cg", inner);
}

/* "-" ends a phase, "NULL" begins one with no name, and any other argument begins that phase. */
static void follow_script(char **arguments)
{
    for (; *arguments; arguments++) {
        if (strcmp(*arguments, "-") == 0)
            gputrace_end();
        else
            gputrace_begin(strcmp(*arguments, "NULL") == 0 ? NULL : *arguments);
    }
}

static void leave_open(char **arguments)
{
    (void)arguments;
    gputrace_begin("open");
    double begin = wall_clock();
    sleep_for(0.3);
    print_value("open", wall_clock() - begin);
}

static void *mark_in_thread(void *elapsed)
{
    for (int i = 0; i < 5000; i++) {
        gputrace_begin("task");
        gputrace_end();
    }
    *(double *)elapsed = timed_phase("rest", 0.3);
    gputrace_begin("abandoned");
    return NULL;
}

static void mark_in_threads(char **arguments)
{
    (void)arguments;
    pthread_t threads[4];
    double elapsed[4];
    double sum = 0;
    gputrace_begin("join");
    for (size_t i = 0; i < COUNT(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, mark_in_thread, &elapsed[i]) == 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        sum += elapsed[i];
    }
    gputrace_end();
    print_value("rest", sum);
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "nest", nest },
        { "script", follow_script },
        { "unclosed", leave_open },
        { "threads", mark_in_threads },
    };
    (void)count;
    return run_case(cases, COUNT(cases), arguments);
}
