/* Completion for bash and zsh. */
#include "manual.h"

#include <string.h>

/* What a placeholder or a command's operands stand for, and how each shell offers that. */
static const struct offer {
    const char *word;
    const char *bash; /* an action of compgen */
    const char *zsh;
} offers[] = {
    { "COMMAND", "command", "_normal" },    { "RUN", "directory", "_files -/" },
    { "FOLDER", "directory", "_files -/" }, { "FILE", "file", "_files" },
    { "PATH", "file", "_files" },
};

static const char *replaced(const char *text, char character, const char *replacement)
{
    const char *found = strchr(text, character);
    const char *result = "";
    for (; found; text = found + 1, found = strchr(text, character))
        result = gt_stringf("%s%.*s%s", result, (int)(found - text), text, replacement);
    return gt_stringf("%s%s", result, text);
}

static struct offer offer_for(const char *placeholder)
{
    if (strchr(placeholder, '|'))
        return (struct offer){ .bash = gt_stringf("words %s", replaced(placeholder, '|', " ")),
                               .zsh = gt_stringf("(%s)", replaced(placeholder, '|', " ")) };
    for (size_t i = 0; i < GT_COUNT(offers); i++)
        if (strstr(placeholder, offers[i].word))
            return offers[i];
    return (struct offer){ .bash = "words", .zsh = " " };
}

static void print_bash_command(const struct gt_command *command)
{
    const char *names = "--help";
    gt_flag_list flags = gt_flags_of(command);
    GT_EACH (flag, &flags) {
        if (!flag->help)
            continue;
        names = gt_stringf("%s --%s", names, flag->name);
        if (!flag->placeholder)
            continue;
        const char *offer = offer_for(flag->placeholder).bash;
        printf("    ['%s --%s']='%s'\n", command->name, flag->name, offer);
        if (gt_is_output_flag(flag))
            printf("    ['%s -o']='%s'\n", command->name, offer);
    }
    printf("    ['%s flags']='words %s'\n", command->name, names);
    printf("    ['%s operands']='%s'\n", command->name, offer_for(command->operands).bash);
    gt_vec_release(&flags);
}

void gt_print_bash_table(void)
{
    const char *names = "";
    puts("declare -gA _gputrace_offers=(");
    for (size_t i = 0; gt_commands[i]; i++) {
        print_bash_command(gt_commands[i]);
        names = gt_stringf("%s %s", names, gt_commands[i]->name);
    }
    printf("    [commands]='words%s --help --version'\n)\n", names);
}

/* Text inside single quotes, inside a specification for _arguments or _describe. */
static const char *zsh_text(const char *text)
{
    return replaced(replaced(text, ']', "\\]"), '\'', "'\\''");
}

static void print_zsh_flag(const struct gt_flag *flag, const char *name, const char *joiner)
{
    if (flag->placeholder)
        printf("            '%s%s[%s]:%s:%s' \\\n", name, joiner, zsh_text(flag->help), flag->name,
               offer_for(flag->placeholder).zsh);
    else
        printf("            '%s[%s]' \\\n", name, zsh_text(flag->help));
}

static void print_zsh_command(const struct gt_command *command)
{
    printf("    %s)\n        _arguments -S %s\\\n", command->name,
           command->stops_at_operand ? "-A '-*' " : "");
    gt_flag_list flags = gt_flags_of(command);
    GT_EACH (flag, &flags) {
        if (flag->help)
            print_zsh_flag(flag, gt_stringf("--%s", flag->name), "=");
        if (gt_is_output_flag(flag))
            print_zsh_flag(flag, "-o", "+");
    }
    printf("            '--help[list the options]' \\\n            '*:%s:%s' ;;\n",
           command->stops_at_operand ? "::command" : "run", offer_for(command->operands).zsh);
    gt_vec_release(&flags);
}

void gt_print_zsh_completion(void)
{
    puts("#compdef gputrace\n\nlocal -a subcommands=(");
    for (size_t i = 0; gt_commands[i]; i++)
        printf("    '%s:%s'\n", gt_commands[i]->name, zsh_text(gt_commands[i]->purpose));
    puts(")\nif ((CURRENT == 2)); then\n    _describe command subcommands\n    return\nfi\n"
         "shift words\n((CURRENT--))\ncase $words[1] in");
    for (size_t i = 0; gt_commands[i]; i++)
        print_zsh_command(gt_commands[i]);
    puts("esac");
}
