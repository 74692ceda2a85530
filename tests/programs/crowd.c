/* Threads that mark, compute, come and go all at once, for ThreadSanitizer to watch. */
#include "gputrace.h"
#include "support.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    THREADS = 4,
    ROUNDS = 3000,
};

static void *work(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, i % 2 ? "step %d" : "%d things", i % 50);
        gputrace_begin("task");
        gputrace_begin(name);
        gputrace_end();
        gputrace_end();
    }
    COMPUTE_FOR(0.01);
    return unused;
}

/* Goes on for several checkpoints, and reloads the library that it is given meanwhile. */
int main(int count, char **arguments)
{
    REQUIRE(count == 2);
    int tasks = 0;
    for (double end = wall_clock() + 0.8; wall_clock() < end; tasks += THREADS * ROUNDS) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            REQUIRE(pthread_create(&threads[i], NULL, work, NULL) == 0);
        void *library = dlopen(arguments[1], RTLD_NOW);
        REQUIRE(library && dlclose(library) == 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    print_value("tasks", tasks);
    return 0;
}
