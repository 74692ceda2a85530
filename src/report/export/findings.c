#include "report/export/findings.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/findings/rule.h"
#include "report/analyse/gpu.h"
#include "report/export/overview.h"

#include <string.h>

enum {
    MAX_TOP_COSTS = 3
};

static const char title[] = "Why it is not faster";

static void print_finding(struct gt_screen *screen, const struct gt_run *run,
                          const struct gt_finding *finding)
{
    size_t number = (size_t)(finding - run->findings.items) + 1;
    const char *cost = finding->is_note ? "note" : gt_duration(finding->cost_ns);
    const char *expected = "";
    if (finding->expected_ns)
        expected = gt_stringf(" Expected: %s -> %s.", gt_duration(run->to_ns - run->from_ns),
                              gt_duration(finding->expected_ns));
    gt_paragraph(screen, GT_STYLE_PLAIN, gt_stringf("%3zu. %7s  ", number, cost),
                 gt_stringf("%s %s%s [%s]", finding->text, finding->advice, expected, finding->id));
}

static size_t lines_of(const struct gt_run *run, const struct gt_finding *finding)
{
    struct gt_screen rehearsal = { 0 };
    print_finding(&rehearsal, run, finding);
    return rehearsal.lines;
}

/* No finding blames the program for this, but a reader must know it. */
static void print_if_busy(struct gt_screen *screen, const struct gt_run *run)
{
    uint64_t queued_ns = 0;
    GT_EACH (rank, &run->ranks)
        queued_ns += gt_queued_ns(rank);
    queued_ns /= run->ranks.count;
    if (queued_ns > gt_time_at_stake(run) / 10 && gt_stands_out(run, queued_ns) &&
        gt_sees_whole_run(run) && !gt_finding_named(run, "cores-shared"))
        gt_line(screen, "  The machine was busy: a rank went without a core for %s on average.",
                gt_duration(queued_ns));
}

/* A shell joins lines that end in a backslash, even within a word, but not within quotes. */
static void print_command(struct gt_screen *screen, const char *command)
{
    enum {
        ROOM = GT_SCREEN_WIDTH - 6
    };
    const char *indent = "    ";
    for (; strlen(command) > ROOM && !memchr(command, '\'', ROOM); command += ROOM, indent = "")
        gt_line(screen, "%s%.*s\\", indent, (int)ROOM, command);
    gt_line(screen, "%s%s", indent, command);
}

static bool print_if_healthy(struct gt_screen *screen, const struct gt_run *run)
{
    /* A job that hangs has not been found healthy. */
    if (run->findings.count || run->stops.count)
        return !run->findings.count;
    gt_line(screen, "  No findings: no known cause of lost time costs 2%% of this run.");
    if (gt_mean(run, run->times.wait_ns) > gt_time_at_stake(run) / 10)
        gt_line(screen, "  Ranks do wait for each other; gputrace report says who for whom.");
    const char *command = gt_ncu_command(run);
    if (command) {
        gt_line(screen, "  One kernel takes most of it. To look inside, without the preload:");
        print_command(screen, command);
    }
    return true;
}

void gt_print_top_findings(struct gt_screen *screen, const struct gt_run *run, size_t max_lines)
{
    size_t last_line = screen->lines + max_lines - 1;
    print_if_busy(screen, run);
    if (print_if_healthy(screen, run))
        return;
    gt_put(screen, GT_STYLE_BOLD, gt_stringf("  %s", title));
    gt_end_line(screen);
    const char *left_out = NULL;
    GT_EACH (finding, &run->findings) {
        bool is_wanted = finding->is_note || finding < run->findings.items + MAX_TOP_COSTS;
        bool fits = screen->lines + lines_of(run, finding) <= last_line;
        if (finding == run->findings.items || (is_wanted && fits))
            print_finding(screen, run, finding);
        else
            left_out = left_out ? gt_stringf("%s, %s", left_out, finding->id) : finding->id;
    }
    if (left_out)
        gt_line(screen, "%s",
                gt_fit(gt_stringf("  More in the full report: %s", left_out), GT_SCREEN_WIDTH));
}

void gt_print_findings(struct gt_screen *screen, const struct gt_run *run)
{
    if (run->stops.count && !run->findings.count)
        return;
    gt_print_heading(screen, title, "seconds at stake per rank");
    print_if_busy(screen, run);
    print_if_healthy(screen, run);
    GT_EACH (finding, &run->findings)
        print_finding(screen, run, finding);
}

void gt_qualify_efficiency(struct gt_screen *screen, const struct gt_run *run)
{
    if (gt_finding_named(run, "no-parallelism"))
        gt_line(screen,
                "  That counts repeated work as useful; if it is repeated, %.0f%% is nearer.",
                100 * run->efficiency.parallel / (double)run->ranks.count);
}
