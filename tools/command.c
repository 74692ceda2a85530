#include "command.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

enum {
    FIRST_FLAG = 256,
    HELP_COLUMN = 23,
};

typedef GT_VEC(const struct gt_flag *) flag_list;
typedef GT_VEC(struct option) option_list;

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

static void print_help(const struct gt_command *command, const flag_list *flags)
{
    struct gt_screen screen = { .stream = stdout };
    gt_line(&screen, "usage: gputrace %s [options] %s", command->name, command->operands);
    gt_end_line(&screen);
    gt_paragraph(&screen, GT_STYLE_PLAIN, "", command->details);
    gt_end_line(&screen);
    GT_EACH (entry, flags) {
        const struct gt_flag *flag = *entry;
        const char *usage =
            gt_stringf("--%s %s", flag->name, flag->placeholder ? flag->placeholder : "");
        if (flag->help)
            gt_paragraph(&screen, GT_STYLE_PLAIN, gt_stringf("  %-*s", HELP_COLUMN - 2, usage),
                         flag->help);
    }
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

static option_list options_for(const flag_list *flags)
{
    static const struct option standard[] = { { .name = "help", .val = 'h' },
                                              { .name = "version", .val = 'V' },
                                              { 0 } };
    option_list options = { 0 };
    GT_EACH (flag, flags)
        gt_vec_add(&options, ((struct option){ (*flag)->name, (*flag)->placeholder != NULL, NULL,
                                               FIRST_FLAG + (int)options.count }));
    gt_vec_append(&options, standard, GT_COUNT(standard));
    return options;
}

static void add_flags(flag_list *all, const struct gt_flag *flags)
{
    for (; flags && flags->name; flags++)
        gt_vec_add(all, flags);
}

char **gt_parse_flags(const struct gt_command *command, const struct gt_flag *flags,
                      const struct gt_flag *more, bool stops_at_operand, int count,
                      char **arguments, void *settings)
{
    flag_list all = { 0 };
    add_flags(&all, flags);
    add_flags(&all, more);
    option_list options = options_for(&all);
    const char *letters = stops_at_operand ? "+:h" : ":h";
    for (int result;
         (result = getopt_long(count, arguments, letters, options.items, NULL)) != -1;) {
        if (result >= FIRST_FLAG && all.items) {
            apply_flag(command, all.items[result - FIRST_FLAG], settings);
            continue;
        }
        if (result == 'h')
            print_help(command, &all);
        else if (result == 'V')
            gt_print_version();
        else
            reject_word(command, result, arguments[optind - 1]);
        exit(gt_finish_output());
    }
    gt_vec_release(&all);
    gt_vec_release(&options);
    return arguments + optind;
}
