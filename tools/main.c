#include "command.h"

#include <locale.h>

static const struct gt_command *const commands[] = {
    &gt_run_command,
    &gt_report_command,
    &gt_timeline_command,
};

static void print_help(void)
{
    puts("usage: gputrace COMMAND [options]\n\n"
         "Tells where an MPI + GPU program's time went. To trace one:\n\n"
         "    LD_PRELOAD=libgputrace.so mpirun -n 4 ./solver\n");
    for (size_t i = 0; i < GT_COUNT(commands); i++)
        printf("  %-10s%s\n", commands[i]->name, commands[i]->purpose);
    puts("\n'gputrace COMMAND --help' lists its options; --version prints the version.");
}

static void give_up(void)
{
    fputs("gputrace: out of memory; choose fewer ranks, or use a machine with more\n", stderr);
    exit(GT_EXIT_FAILED);
}

int main(int count, char **arguments)
{
    gt_on_out_of_memory = give_up;
    /* Names are read as UTF-8 whatever the user's locale, and numbers keep their point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (count < 2)
        gt_wrong_usage(NULL, "no command was given");
    for (size_t i = 0; i < GT_COUNT(commands); i++)
        if (gt_same(arguments[1], commands[i]->name))
            return commands[i]->run(count - 1, arguments + 1);

    if (gt_matches(arguments[1], "--help -h help"))
        print_help();
    else if (gt_same(arguments[1], "--version"))
        gt_print_version();
    else
        gt_wrong_usage(NULL, gt_stringf("unknown command '%s'", arguments[1]));
    return gt_finish_output();
}
