// Does at once everything that a sampler can break, and prints results that depend on no timing.
#include "gputrace.h"
#include "support.h"

#include <dlfcn.h>
#include <functional>
#include <poll.h>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static void fail_at_depth(int depth)
{
    std::string held(40, 'x');
    if (depth == 0)
        throw std::runtime_error(held);
    fail_at_depth(depth - 1);
}

static long throw_exceptions()
{
    long caught = 0;
    for (int i = 0; i < 8000; i++) {
        try {
            fail_at_depth(i % 8);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    return caught;
}

static long reload(const char *path)
{
    long loads = 0;
    for (; loads < 300; loads++) {
        void *library = dlopen(path, RTLD_NOW);
        REQUIRE(library);
        auto enter = reinterpret_cast<void (*)(void (*)(), double)>(dlsym(library, "enter_plugin"));
        enter(nullptr, 1e-5);
        REQUIRE(dlclose(library) == 0);
    }
    return loads;
}

static long fork_children()
{
    long sum = 0;
    for (int i = 0; i < 40; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(i);
        int status = 0;
        REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
        sum += WEXITSTATUS(status);
    }
    return sum;
}

static long allocate_in_threads()
{
    long sum = 0;
    for (int round = 0; round < 25; round++) {
        std::thread([&sum] {
            gputrace_begin("allocate");
            for (size_t size = 1; size <= 4000; size++)
                sum += std::vector<char>(size * 4, 1).back();
            gputrace_end();
        }).join();
    }
    return sum;
}

// nanosleep and poll are never restarted after a signal, whatever SA_RESTART says.
static long sleep_and_read()
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    std::thread writer([&ends] {
        for (int i = 0; i < 500; i++) {
            COMPUTE_FOR(1e-5);
            sleep_for(1e-4);
            REQUIRE(write(ends[1], "\2", 1) == 1);
        }
    });
    long sum = 0;
    for (int i = 0; i < 500; i++) {
        pollfd readable = { ends[0], POLLIN, 0 };
        char byte = 0;
        COMPUTE_FOR(1e-5);
        REQUIRE(poll(&readable, 1, -1) == 1 && read(ends[0], &byte, 1) == 1);
        sum += byte;
    }
    writer.join();
    return sum;
}

int main(int, char **libraries)
{
    const std::vector<std::function<long()>> tasks = {
        throw_exceptions,
        throw_exceptions,
        [=] { return reload(libraries[1]); },
        [=] { return reload(libraries[2]); },
        fork_children,
        allocate_in_threads,
        allocate_in_threads,
        sleep_and_read,
    };
    std::vector<long> results(tasks.size());
    std::vector<std::thread> threads;
    for (size_t i = 0; i < tasks.size(); i++)
        threads.emplace_back([&, i] { results[i] = tasks[i](); });
    for (size_t i = 0; i < tasks.size(); i++) {
        threads[i].join();
        printf("%ld\n", results[i]);
    }
    return 0;
}
