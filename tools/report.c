/* gputrace report */
#include "selection.h"
#include "what_if.h"

#include "common/base/files.h"
#include "report/export/csv.h"
#include "report/export/forecast.h"
#include "report/export/json.h"
#include "report/export/text.h"

#include <string.h>
#include <unistd.h>

/* The job waits for its summary. Past this, it ends with the command to run instead. */
static const unsigned longest_summary_s = 60;

enum format {
    FULL,
    BRIEF,
    JSON,
    CSV,
};

struct settings {
    struct gt_request request;
    enum format format;
    const char *at_exit;
};

static const char *set_format(const struct gt_flag *flag, const char *value, void *argument)
{
    (void)value;
    struct settings *settings = argument;
    enum format format = gt_same(flag->name, "json")  ? JSON
                         : gt_same(flag->name, "csv") ? CSV
                                                      : BRIEF;
    if (settings->format != FULL && settings->format != format)
        return "cannot go with another format";
    settings->format = format;
    settings->request.is_brief = format == BRIEF;
    return NULL;
}

static const char *set_phase(const struct gt_flag *flag, const char *value, void *settings)
{
    (void)flag;
    ((struct settings *)settings)->request.phase = value;
    return NULL;
}

static const char *set_at_exit(const struct gt_flag *flag, const char *value, void *argument)
{
    (void)flag;
    struct settings *settings = argument;
    settings->at_exit = value;
    settings->request.awaits_ranks = strstr(value, "await") != NULL;
    return NULL;
}

static const struct gt_flag flags[] = {
    { "brief", NULL, "the one-screen summary that the job printed at exit", set_format, NULL },
    { "json", NULL, "everything, as one JSON object", set_format, NULL },
    { "csv", NULL, "the tables, as one CSV file for a spreadsheet", set_format, NULL },
    { "phase", "NAME", "narrow every table to this phase or function, and show its hottest lines",
      set_phase, NULL },
    { "what-if", "CHANGE",
      "predict the time with NAME=K (a phase, function or kernel K times faster), transfers=free "
      "or network=instant; repeat it to combine changes",
      gt_add_what_if, NULL },
    /* How the library asks for the summary. */
    { "at-exit", "HOW", NULL, set_at_exit, NULL },
    { 0 },
};

/* In one write, so that the job's other output cannot land in the middle of it. */
static char *render_summary(const struct gt_run *run, bool has_colour)
{
    char *text = NULL;
    size_t size = 0;
    struct gt_screen screen = { open_memstream(&text, &size), has_colour, 0 };
    if (!screen.stream)
        gt_on_out_of_memory();
    gt_print_summary(&screen, run);
    if (fclose(screen.stream) != 0)
        gt_on_out_of_memory();
    return text;
}

static void summarise_at_exit(const struct gt_run *run, bool is_wanted)
{
    char *text = render_summary(run, false);
    gt_replace_file(gt_stringf("%s/summary.txt", run->path), text, strlen(text));
    free(text);
    if (!is_wanted)
        return;
    text = render_summary(run, gt_screen_on(stderr).has_colour);
    fputs(text, stderr);
    free(text);
}

static int report(int count, char **arguments)
{
    static struct settings settings;
    static struct gt_run run;
    settings.request = gt_whole_run();
    char **operands = gt_parse_flags(&gt_report_command, count, arguments, &settings);
    if (settings.format == CSV && settings.request.what_ifs.count)
        gt_wrong_usage(&gt_report_command, "--what-if cannot go with --csv, but can with --json");
    if (settings.at_exit)
        alarm(longest_summary_s);
    bool is_quiet = settings.at_exit && strstr(settings.at_exit, "quiet");
    if (is_quiet && !freopen("/dev/null", "w", stderr))
        return GT_EXIT_FAILED;
    if (!gt_open_selection(&gt_report_command, operands, &settings.request, &run))
        return GT_EXIT_FAILED;
    struct gt_error error;
    if (!gt_predict(&run, &error)) {
        gt_complain(error.message);
        return GT_EXIT_FAILED;
    }
    if (settings.at_exit) {
        summarise_at_exit(&run, !is_quiet);
        return GT_EXIT_OK;
    }
    gt_tell_of_damage(&run);
    struct gt_screen screen = gt_screen_on(stdout);
    if (settings.format == JSON)
        gt_print_json(stdout, &run);
    else if (settings.format == CSV)
        gt_print_csv(stdout, &run);
    else if (settings.request.what_ifs.count)
        gt_print_what_if(&screen, &run);
    else
        (settings.format == BRIEF ? gt_print_summary : gt_print_report)(&screen, &run);
    return gt_finish_output();
}

const struct gt_command gt_report_command = {
    .name = "report",
    .operands = "[RUN]",
    .purpose = "say where a run's time went",
    .details =
        "Says where a run's time went, with tables of phases, ranks, kernels, copies and MPI "
        "calls. " GT_RUN_OPERAND_HELP,
    .flags = { flags, gt_selection_flags },
    .run = report,
};
