/* gputrace compare */
#include "selection.h"

#include "report/export/comparison.h"
#include "report/export/html/comparison_page.h"

struct settings {
    bool is_json;
    bool is_weak;
    const char *page_path;
};

static const char *set_switch(const struct gt_flag *flag, const char *value, void *argument)
{
    (void)value;
    struct settings *settings = argument;
    *(gt_same(flag->name, "json") ? &settings->is_json : &settings->is_weak) = true;
    return NULL;
}

static const char *set_page(const struct gt_flag *flag, const char *value, void *settings)
{
    (void)flag;
    ((struct settings *)settings)->page_path = value;
    return *value ? NULL : "a file's name";
}

static const struct gt_flag flags[] = {
    { "json", NULL, "everything, as one JSON object", set_switch, NULL },
    { "output", "FILE", "write a web page with plots, such as scaling.html", set_page, NULL },
    { "weak", NULL, "the problem grew with the ranks, so the ideal time stays the same", set_switch,
      NULL },
    { 0 },
};

static bool open_run(char *path, struct gt_run *run)
{
    struct gt_request *request = gt_allocate(sizeof *request);
    *request = gt_whole_run();
    request->is_brief = true;
    if (!gt_open_selection(&gt_compare_command, (char *[]){ path, NULL }, request, run))
        return false;
    gt_tell_of_damage(run);
    return true;
}

static int write_page(const char *path, struct gt_comparison *comparison)
{
    if (!gt_write_output(path, true, gt_write_comparison_page, comparison))
        return GT_EXIT_FAILED;
    if (!gt_same(path, "-"))
        gt_complain(gt_stringf("wrote %s; open it in a web browser", path));
    return GT_EXIT_OK;
}

static int compare(int count, char **arguments)
{
    static struct gt_run *runs;
    static struct gt_comparison comparison;
    struct settings settings = { 0 };
    char **operands = gt_parse_flags(&gt_compare_command, count, arguments, &settings);
    size_t run_count = (size_t)(arguments + count - operands);
    if (run_count < 2)
        gt_wrong_usage(&gt_compare_command, "name two or more runs, such as gputrace-runs/*");
    if (settings.is_json && settings.page_path)
        gt_wrong_usage(&gt_compare_command, "-o writes a web page; for JSON, use --json > FILE");
    runs = gt_allocate(run_count * sizeof *runs);
    for (size_t i = 0; i < run_count; i++)
        if (!open_run(operands[i], &runs[i]))
            return GT_EXIT_FAILED;
    gt_compare(&comparison, runs, run_count, settings.is_weak);

    if (settings.is_json || settings.page_path)
        GT_EACH (warning, &comparison.warnings)
            gt_complain(gt_stringf("warning: %s", *warning));
    if (settings.page_path)
        return write_page(settings.page_path, &comparison);
    if (settings.is_json) {
        gt_print_comparison_json(stdout, &comparison);
    } else {
        struct gt_screen screen = gt_screen_on(stdout);
        gt_print_comparison(&screen, &comparison);
    }
    return gt_finish_output();
}

const struct gt_command gt_compare_command = {
    .name = "compare",
    .operands = "RUN RUN...",
    .purpose = "explain a scaling curve, or what a change did",
    .details = "Holds each run against the first. With different numbers of ranks, it splits the "
               "distance from the ideal time into causes, by phase, and gives the serial share. "
               "With equal numbers, it shows what changed. RUN is a run's folder, or a folder of "
               "runs, of which the newest is taken.",
    .flags = { flags },
    .run = compare,
};
