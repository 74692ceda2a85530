/* The man page and the manual's reference page: one text in two kinds of markup. */
#include "manual.h"

#include "common/base/options.h"

#include <string.h>

/* What stands before and after a piece of text. */
struct brackets {
    const char *open;
    const char *close;
};

struct markup {
    const char *specials; /* these take a backslash in running text */
    bool escapes_code;
    struct brackets section, subsection, paragraph, code, term, meaning;
    const char *list_head;
};

/* \& keeps a line that starts with a point or a quote from being read as a request. */
static const struct markup roff = {
    .specials = "-\\",
    .escapes_code = true,
    .section = { ".SH ", "\n" },
    .subsection = { ".SS ", "\n" },
    .paragraph = { ".PP\n\\&", "\n" },
    .code = { ".PP\n.RS 4\n.B ", "\n.RE\n" },
    .term = { ".TP\n.B ", "\n" },
    .meaning = { "\\&", "\n" },
    .list_head = "",
};

static const struct markup markdown = {
    .specials = "\\*<`",
    .section = { "\n## ", "\n" },
    .subsection = { "\n### ", "\n" },
    .paragraph = { "\n", "\n" },
    .code = { "\n    ", "\n" },
    .term = { "- `", "`: " },
    .meaning = { "", "\n" },
    .list_head = "\n",
};

static const struct markup *markup;

static void put_escaped(struct brackets brackets, const char *text, const char *specials)
{
    fputs(brackets.open, stdout);
    for (; *text; text++)
        printf("%s%c", strchr(specials, *text) ? "\\" : "", *text);
    fputs(brackets.close, stdout);
}

static void put(struct brackets brackets, const char *text)
{
    put_escaped(brackets, text, markup->specials);
}

static void put_code(struct brackets brackets, const char *text)
{
    put_escaped(brackets, text, markup->escapes_code ? markup->specials : "");
}

static void put_entry(const char *term, const char *meaning)
{
    put_code(markup->term, term);
    put(markup->meaning, meaning);
}

static void put_command(const struct gt_command *command)
{
    put(markup->subsection, gt_stringf("gputrace %s", command->name));
    put_code(markup->code, gt_command_usage(command));
    put(markup->paragraph, command->details);
    gt_flag_list flags = gt_flags_of(command);
    fputs(flags.count ? markup->list_head : "", stdout);
    GT_EACH (flag, &flags)
        if (flag->help)
            put_entry(gt_flag_usage(flag), flag->help);
    gt_vec_release(&flags);
}

static void put_settings(const char *title)
{
    put(markup->section, title);
    put(markup->paragraph,
        "The library reads these variables. Case does not matter in a value, and an empty one "
        "means the default. Sizes take K, M, G and T, as powers of 1024. A wrong value gets one "
        "line, and the program runs on with the default. So does a misspelt name, with the setting "
        "that it resembles. If the folder cannot be written, the "
        "program runs untraced.");
    fputs(markup->list_head, stdout);
    for (const struct gt_option *option = gt_options; option->flag; option++)
        put_entry(option->variable, gt_stringf("%s (%s; default %s)", option->help,
                                               option->accepted, option->fallback));
}

static void put_exit_statuses(const char *title)
{
    put(markup->section, title);
    fputs(markup->list_head, stdout);
    put_entry(gt_stringf("%d", GT_EXIT_OK), "done, even if the run that was read is partial");
    put_entry(gt_stringf("%d", GT_EXIT_FAILED), "nothing could be read or written");
    put_entry(gt_stringf("%d", GT_EXIT_USAGE), "wrong usage");
}

static void put_commands(const char *title)
{
    put(markup->section, title);
    put(markup->paragraph, "Each also takes --help and --version.");
    for (size_t i = 0; gt_commands[i]; i++)
        put_command(gt_commands[i]);
}

void gt_print_man_page(void)
{
    markup = &roff;
    puts(".TH GPUTRACE 1 \"\" \"gputrace " GT_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\ngputrace \\- tell where an MPI + GPU program's time went");
    put(markup->section, "SYNOPSIS");
    puts(".nf\n.B LD_PRELOAD=libgputrace.so mpirun \\-n 4 ./solver");
    for (size_t i = 0; gt_commands[i]; i++)
        put_code((struct brackets){ ".B ", "\n" }, gt_command_usage(gt_commands[i]));
    puts(".fi");
    put(markup->section, "DESCRIPTION");
    put(markup->paragraph, "With the library preloaded, a job saves a run in a new folder and "
                           "prints a summary when it ends. The program needs no rebuild. The "
                           "gputrace command reads saved runs.");
    put_commands("COMMANDS");
    put_settings("ENVIRONMENT");
    put_exit_statuses("EXIT STATUS");
    put(markup->section, "SEE ALSO");
    put(markup->paragraph, "The manual, in share/doc/gputrace under the same prefix.");
}

void gt_print_reference(void)
{
    markup = &markdown;
    puts("<!-- Made from the tables of commands and settings by: ninja -C build reference -->\n"
         "# Reference");
    put_commands("Commands");
    put_settings("Settings");
    put_exit_statuses("Exit status");
}
