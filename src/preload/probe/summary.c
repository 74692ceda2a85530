#include "preload/probe/summary.h"

#include "common/base/files.h"
#include "common/base/search_path.h"
#include "common/base/text.h"
#include "preload/probe/program.h"
#include "preload/record/runtime.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a build folder it is beside the library. Installed, it is in the prefix's bindir. */
static bool find_reporter(char path[PATH_MAX])
{
    static const char *const places[] = { "gputrace", GT_BINDIR_FROM_LIBDIR "/gputrace" };
    char folder[PATH_MAX];
    gt_format(folder, sizeof folder, "%s", gt_library_path());
    gt_parent_path(folder);
    for (size_t i = 0; folder[0] && i < GT_COUNT(places); i++)
        if (gt_format(path, PATH_MAX, "%s/%s", folder, places[i]) && access(path, X_OK) == 0)
            return true;
    return false;
}

/* Returns whether the reporter got as far as having its own say. */
static bool spawn_and_wait(char *const *arguments)
{
    enum {
        COULD_NOT_LOAD = 127,
        MAX_VARIABLES = 8191,
    };
    /* Not allocated: exit may come from a signal handler that has interrupted malloc. */
    static char *environment[MAX_VARIABLES + 1];
    size_t count = 0;
    for (char **variable = environ; variable && *variable && count < MAX_VARIABLES; variable++)
        if (gt_starts_with(*variable, "LD_LIBRARY_PATH="))
            environment[count++] = gt_absolute_search_path();
        else if (!gt_starts_with(*variable, "LD_PRELOAD="))
            environment[count++] = *variable;

    pid_t child;
    int status = 0;
    bool started = posix_spawn(&child, arguments[0], NULL, NULL, arguments, environment) == 0;
    while (started && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return started && WIFEXITED(status) && WEXITSTATUS(status) != COULD_NOT_LOAD;
}

void gt_print_summary(const char *folder, bool is_wanted, bool await_ranks)
{
    char reporter[PATH_MAX];
    char mode[32];
    is_wanted = is_wanted && gt_has_standard_error();
    gt_format(mode, sizeof mode, "--at-exit=%s%s", is_wanted ? "print" : "quiet",
              await_ranks ? ",await" : "");
    char *const arguments[] = { reporter, "report", "--brief", mode, (char *)folder, NULL };

    /* The child is not the program's, so its handler must not hear of it. The process is ending. */
    (void)signal(SIGCHLD, SIG_DFL);
    if (!(find_reporter(reporter) && spawn_and_wait(arguments)) && is_wanted)
        gt_say("could not run the reporter; for the summary, run: gputrace report %s", folder);
}
