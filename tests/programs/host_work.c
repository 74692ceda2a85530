/* Host code whose time the sampler must place and the reporter must name. */
#include "support.h"

#include <dlfcn.h>
#include <unistd.h>

ROUTINE void heavy(double seconds)
{
    COMPUTE_FOR(0.75 * seconds); /* hottest line */
    COMPUTE_FOR(0.25 * seconds);
}

ROUTINE void light(double seconds)
{
    COMPUTE_FOR(seconds);
}

static void share_time(char **arguments)
{
    (void)arguments;
    double spent[2] = { 0, 0 };
    for (int round = 0; round < 2; round++) {
        double begin = cpu_clock();
        heavy(0.36);
        double middle = cpu_clock();
        light(0.12);
        spent[0] += middle - begin;
        spent[1] += cpu_clock() - middle;
    }
    print_value("heavy", spent[0]);
    print_value("light", spent[1]);
}

static void sleep_and_work(char **arguments)
{
    (void)arguments;
    double wall = wall_clock();
    double cpu = cpu_clock();
    light(0.2);
    sleep_for(0.5);
    cpu = cpu_clock() - cpu;
    print_value("on_core", cpu);
    print_value("off_core", wall_clock() - wall - cpu);
}

ROUTINE void sweep(void)
{
#pragma omp parallel num_threads(3)
    COMPUTE_FOR(0.25);
}

static void work_in_parallel(char **arguments)
{
    (void)arguments;
    sweep();
    print_value("cpu", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
}

static inline __attribute__((always_inline)) void inlined(void)
{
    COMPUTE_FOR(0.06); /* inlined line */
}

/* The name that GCC gives a copy of a function that it has specialised. */
ROUTINE void cloned(void) __asm__("cloned.constprop.0.isra.0");

ROUTINE void cloned(void)
{
    COMPUTE_FOR(0.06);
}

#ifndef OUTER
#define OUTER outer
#endif

ROUTINE void OUTER(void)
{
    CHANGE_BUILD_ID();
    inlined();
    cloned();
}

ROUTINE void show_names(char **arguments)
{
    (void)arguments;
    OUTER();
}

/* Each library is opened, used and closed. With "cd", the program moves before it uses it. */
static void use_plugins(char **arguments)
{
    for (; *arguments; arguments++) {
        void *library = dlopen(*arguments, RTLD_NOW);
        REQUIRE(library);
        if (arguments[1] && strcmp(arguments[1], "cd") == 0) {
            REQUIRE(chdir("/") == 0);
            arguments++;
        }
        ((void (*)(void (*)(void), double))dlsym(library, "enter_plugin"))(NULL, 0.15);
        dlclose(library);
    }
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "shares", share_time }, { "sleep", sleep_and_work }, { "openmp", work_in_parallel },
        { "names", show_names },  { "plugins", use_plugins },
    };
    (void)count;
    return run_case(cases, COUNT(cases), arguments);
}
