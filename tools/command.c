#include "command.h"

#include "common/base/files.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

enum {
    FIRST_FLAG = 256,
    HELP_COLUMN = 23,
};

typedef GT_VEC(struct option) option_list;

const struct gt_command *const gt_commands[] = {
    &gt_run_command,
    &gt_report_command,
    &gt_timeline_command,
    &gt_export_command,
    &gt_compare_command,
    &gt_doctor_command,
    NULL,
};

/* In a build folder it is beside this program. Installed, it is in the prefix's libdir. */
const char *gt_find_library(void)
{
    static const char *const places[] = { ".", GT_LIBDIR_FROM_BINDIR };
    char folder[PATH_MAX];
    char library[PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        return NULL;
    gt_parent_path(folder);
    for (size_t i = 0; i < GT_COUNT(places); i++)
        if (realpath(gt_stringf("%s/%s/libgputrace.so", folder, places[i]), library))
            return gt_string(library);
    return NULL;
}

void gt_wrong_usage(const struct gt_command *command, const char *problem)
{
    gt_complain(gt_stringf("%s; see 'gputrace %s%s--help'", problem, command ? command->name : "",
                           command ? " " : ""));
    exit(GT_EXIT_USAGE);
}

void gt_print_version(void)
{
    puts("gputrace " GT_VERSION);
}

int gt_finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return GT_EXIT_OK;
    gt_complain(gt_stringf("cannot write the output: %s", strerror(errno)));
    return GT_EXIT_FAILED;
}

gt_flag_list gt_flags_of(const struct gt_command *command)
{
    gt_flag_list all = { 0 };
    if (command->add_flags)
        command->add_flags(&all);
    for (size_t i = 0; i < GT_COUNT(command->flags); i++)
        for (const struct gt_flag *flag = command->flags[i]; flag && flag->name; flag++)
            gt_vec_add(&all, *flag);
    return all;
}

bool gt_is_output_flag(const struct gt_flag *flag)
{
    return gt_same(flag->name, "output");
}

const char *gt_command_usage(const struct gt_command *command)
{
    return gt_stringf("gputrace %s [options]%s%s", command->name, *command->operands ? " " : "",
                      command->operands);
}

const char *gt_flag_usage(const struct gt_flag *flag)
{
    const char *names = gt_stringf("%s--%s", gt_is_output_flag(flag) ? "-o, " : "", flag->name);
    return flag->placeholder ? gt_stringf("%s %s", names, flag->placeholder) : names;
}

static void print_flag(struct gt_screen *screen, const struct gt_flag *flag)
{
    const char *usage = gt_stringf("  %s ", gt_flag_usage(flag));
    if (gt_width(usage) > HELP_COLUMN) {
        gt_line(screen, "  %s", gt_flag_usage(flag));
        usage = "";
    }
    gt_paragraph(screen, GT_STYLE_PLAIN, gt_stringf("%-*s", HELP_COLUMN, usage), flag->help);
}

static void print_help(const struct gt_command *command, const gt_flag_list *flags)
{
    struct gt_screen screen = { .stream = stdout };
    gt_line(&screen, "usage: %s", gt_command_usage(command));
    gt_end_line(&screen);
    gt_paragraph(&screen, GT_STYLE_PLAIN, "", command->details);
    gt_end_line(&screen);
    GT_EACH (flag, flags)
        if (flag->help)
            print_flag(&screen, flag);
}

static void apply_flag(const struct gt_command *command, const struct gt_flag *flag, void *settings)
{
    const char *accepted = flag->apply(flag, optarg, settings);
    if (accepted)
        gt_wrong_usage(command, optarg ? gt_stringf("--%s '%s' is not accepted: it must be %s",
                                                    flag->name, optarg, accepted)
                                       : gt_stringf("--%s %s", flag->name, accepted));
}

static _Noreturn void reject_word(const struct gt_command *command, int result, const char *word)
{
    if (optopt > 0 && optopt < FIRST_FLAG)
        word = gt_stringf("-%c", optopt);
    gt_wrong_usage(command,
                   gt_stringf(result == ':' ? "%s needs a value" : "unknown option %s", word));
}

static option_list options_for(const gt_flag_list *flags)
{
    static const struct option standard[] = { { .name = "help", .val = 'h' },
                                              { .name = "version", .val = 'V' },
                                              { 0 } };
    option_list options = { 0 };
    GT_EACH (flag, flags)
        gt_vec_add(&options, ((struct option){ flag->name, flag->placeholder != NULL, NULL,
                                               FIRST_FLAG + (int)options.count }));
    gt_vec_append(&options, standard, GT_COUNT(standard));
    return options;
}

/* The flag that a result of getopt_long stands for, or NULL. */
static const struct gt_flag *flag_for(const gt_flag_list *flags, int result)
{
    GT_EACH (flag, flags)
        if (result == 'o' ? gt_is_output_flag(flag) : result == FIRST_FLAG + (flag - flags->items))
            return flag;
    return NULL;
}

char **gt_parse_flags(const struct gt_command *command, int count, char **arguments, void *settings)
{
    gt_flag_list flags = gt_flags_of(command);
    option_list options = options_for(&flags);
    const char *letters = gt_stringf("%s:h%s", command->stops_at_operand ? "+" : "",
                                     flag_for(&flags, 'o') ? "o:" : "");
    for (int result;
         (result = getopt_long(count, arguments, letters, options.items, NULL)) != -1;) {
        const struct gt_flag *flag = flag_for(&flags, result);
        if (flag) {
            apply_flag(command, flag, settings);
            continue;
        }
        if (result == 'h')
            print_help(command, &flags);
        else if (result == 'V')
            gt_print_version();
        else
            reject_word(command, result, arguments[optind - 1]);
        exit(gt_finish_output());
    }
    gt_vec_release(&flags);
    gt_vec_release(&options);
    return arguments + optind;
}
