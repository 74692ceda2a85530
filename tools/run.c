/* gputrace run: sets the environment and becomes the command, so its signals and status are its
 * own. */
#include "command.h"

#include "common/base/files.h"
#include "common/base/options.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* As a shell reports them. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

static const char *set_option(const struct gt_flag *flag, const char *value, void *config)
{
    const struct gt_option *option = flag->data;
    if (!gt_option_apply(option, value, config))
        return option->accepted;
    setenv(option->variable, value, true);
    return NULL;
}

static void add_flags(gt_flag_list *flags)
{
    for (const struct gt_option *option = gt_options; option->flag; option++)
        gt_vec_add(flags, ((struct gt_flag){ option->flag, option->placeholder,
                                             gt_stringf("%s (%s; default %s)", option->help,
                                                        option->variable, option->fallback),
                                             set_option, option }));
}

static void prepend(const char *variable, const char *entry)
{
    const char *before = getenv(variable);
    setenv(variable, before && *before ? gt_stringf("%s:%s", entry, before) : entry, true);
}

static bool preload(void)
{
    const char *library = gt_find_library();
    if (!library)
        return false;
    /* The loader splits LD_PRELOAD at spaces too, but not its search path. */
    if (strchr(library, ' ')) {
        prepend("LD_LIBRARY_PATH",
                gt_substring(library, (size_t)(gt_base_name(library) - library)));
        library = gt_base_name(library);
    }
    prepend("LD_PRELOAD", library);
    return true;
}

static int run(int count, char **arguments)
{
    struct gt_config config;
    char **command = gt_parse_flags(&gt_run_command, count, arguments, &config);
    if (!command[0])
        gt_wrong_usage(&gt_run_command, "no command was given");
    if (!preload()) {
        gt_complain("libgputrace.so is neither beside gputrace nor in " GT_LIBDIR_FROM_BINDIR
                    " from it; install the two together");
        return GT_EXIT_FAILED;
    }
    setenv(GT_COMMAND_VARIABLE, gt_stringf("%d", (int)getpid()), true);
    execvp(command[0], command);
    int cause = errno;
    gt_complain(gt_stringf("cannot run %s: %s", command[0], strerror(cause)));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

const struct gt_command gt_run_command = {
    .name = "run",
    .operands = "[--] COMMAND...",
    .purpose = "trace a command, as LD_PRELOAD=libgputrace.so does",
    .details = "Traces a command, such as 'mpirun -n 4 ./solver' or './serial', and prints the "
               "summary when it ends. The exit status is the command's. Each option can also be "
               "set through the variable named with it.",
    .add_flags = add_flags,
    .stops_at_operand = true,
    .run = run,
};
