/* gputrace export */
#include "selection.h"

#include "report/export/formats/formats.h"
#include "report/export/formats/nsight/spool.h"

#include <string.h>

struct settings {
    struct gt_request request;
    const struct gt_export_format *format;
    const char *path;
};

static const char *first_extension(const struct gt_export_format *format)
{
    return gt_substring(format->extensions, strcspn(format->extensions, " "));
}

static const char *list_formats(void)
{
    const char *list = "";
    for (const struct gt_export_format *format = gt_export_formats; format->name; format++)
        list = gt_stringf("%s%s%s (.%s)", list,
                          !*list           ? ""
                          : format[1].name ? ", "
                                           : " or ",
                          format->name, first_extension(format));
    return list;
}

static const char *set_format(const struct gt_flag *flag, const char *value, void *argument)
{
    (void)flag;
    struct settings *settings = argument;
    for (settings->format = gt_export_formats; settings->format->name; settings->format++)
        if (gt_same(settings->format->name, value))
            return NULL;
    return list_formats();
}

static const char *set_path(const struct gt_flag *flag, const char *value, void *settings)
{
    (void)flag;
    ((struct settings *)settings)->path = value;
    return *value ? NULL : "a file's name";
}

/* How --format nsight runs this program again, under nsys. */
static const char *replay(const struct gt_flag *flag, const char *value, void *settings)
{
    (void)flag, (void)settings;
    struct gt_error error;
    if (gt_replay_spool(value, &error))
        exit(GT_EXIT_OK);
    gt_complain(error.message);
    exit(GT_EXIT_FAILED);
}

static void add_flags(gt_flag_list *flags)
{
    const char *names = gt_export_formats->name;
    for (const struct gt_export_format *format = gt_export_formats + 1; format->name; format++)
        names = gt_stringf("%s|%s", names, format->name);
    gt_vec_add(flags, ((struct gt_flag){ "format", names, list_formats(), set_format, NULL }));
    gt_vec_add(flags, ((struct gt_flag){ "output", "PATH",
                                         "where to write, or - for standard output; by default "
                                         "the run's name, in this folder",
                                         set_path, NULL }));
    gt_vec_add(flags, ((struct gt_flag){ "submit-spool", "FILE", NULL, replay, NULL }));
}

static const struct gt_export_format *format_of(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    for (const struct gt_export_format *format = gt_export_formats; dot && format->name; format++)
        if (gt_matches(dot + 1, format->extensions))
            return format;
    gt_wrong_usage(&gt_export_command,
                   gt_stringf("choose a format with --format, or by the extension after -o: %s",
                              list_formats()));
}

static int export(int count, char **arguments)
{
    static struct settings settings;
    static struct gt_run run;
    settings.request = gt_whole_run();
    settings.request.takes_part = true;
    char **operands = gt_parse_flags(&gt_export_command, count, arguments, &settings);
    const struct gt_export_format *format =
        settings.format ? settings.format : format_of(settings.path);
    settings.request.skips_causes = !format->shows_findings;
    if (!gt_open_selection(&gt_export_command, operands, &settings.request, &run))
        return GT_EXIT_FAILED;
    /* Only the web page has a place of its own for the notes. */
    GT_EACH (note, &run.notes)
        if (note->is_damage || (!format->shows_findings && !note->is_minor))
            gt_complain(note->text);
    const char *name = gt_text_of(run.ranks.items, run.ranks.items->data.process.run_text);
    const char *path = settings.path ? settings.path
                                     : gt_stringf("%s.%s", *name ? gt_base_name(name) : "run",
                                                  first_extension(format));
    return gt_export(format, path, &run) ? GT_EXIT_OK : GT_EXIT_FAILED;
}

const struct gt_command gt_export_command = {
    .name = "export",
    .operands = "[RUN]",
    .purpose = "write the timeline for Nsight Systems, a browser or another viewer",
    .details =
        "Writes every rank's states, phases, calls, kernels and copies on one clock. The "
        "format follows from the extension after -o unless it is given. " GT_RUN_OPERAND_HELP,
    .flags = { gt_selection_flags },
    .add_flags = add_flags,
    .run = export,
};
