#include "command.h"

#include <locale.h>

static void print_help(void)
{
    puts("usage: gputrace COMMAND [options]\n\n"
         "Tells where an MPI + GPU program's time went. To trace one:\n\n"
         "    LD_PRELOAD=libgputrace.so mpirun -n 4 ./solver\n");
    for (size_t i = 0; gt_commands[i]; i++)
        printf("  %-10s%s\n", gt_commands[i]->name, gt_commands[i]->purpose);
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
    for (size_t i = 0; gt_commands[i]; i++)
        if (gt_same(arguments[1], gt_commands[i]->name))
            return gt_commands[i]->run(count - 1, arguments + 1);

    if (gt_matches(arguments[1], "--help -h help"))
        print_help();
    else if (gt_same(arguments[1], "--version"))
        gt_print_version();
    else
        gt_wrong_usage(NULL, gt_stringf("unknown command '%s'", arguments[1]));
    return gt_finish_output();
}
