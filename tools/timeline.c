/* gputrace timeline */
#include "selection.h"

#include "report/export/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LEAST_WIDTH = 40,
    MOST_WIDTH = 260,
};

struct settings {
    struct gt_request request;
    uint64_t width;
};

static const char *set_width(const struct gt_flag *flag, const char *value, void *settings)
{
    (void)flag;
    uint64_t *width = &((struct settings *)settings)->width;
    bool is_accepted =
        gt_parse_count(value, width) && *width >= LEAST_WIDTH && *width <= MOST_WIDTH;
    return is_accepted ? NULL : gt_stringf("a number from %d to %d", LEAST_WIDTH, MOST_WIDTH);
}

static const struct gt_flag flags[] = {
    { "width", "COLUMNS", "of a line; by default the terminal's, or 80", set_width, NULL },
    { 0 },
};

static uint64_t terminal_width(void)
{
    struct winsize size = { 0 };
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col)
        return GT_SCREEN_WIDTH;
    return gt_min(gt_max(size.ws_col, LEAST_WIDTH), MOST_WIDTH);
}

static int timeline(int count, char **arguments)
{
    static struct settings settings;
    static struct gt_run run;
    settings = (struct settings){ gt_whole_run(), terminal_width() };
    char **operands = gt_parse_flags(&gt_timeline_command, count, arguments, &settings);
    if (!gt_open_selection(&gt_timeline_command, operands, &settings.request, &run))
        return GT_EXIT_FAILED;
    gt_tell_of_damage(&run);
    struct gt_screen screen = gt_screen_on(stdout);
    gt_print_timeline(&screen, &run, settings.width);
    return gt_finish_output();
}

const struct gt_command gt_timeline_command = {
    .name = "timeline",
    .operands = "[RUN]",
    .purpose = "draw all ranks on one axis of time",
    .details = "Draws compute, transfer and communication for every rank, on one axis of "
               "time. " GT_RUN_OPERAND_HELP,
    .flags = { flags, gt_selection_flags },
    .run = timeline,
};
