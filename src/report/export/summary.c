/* The one screen that is printed when a job ends. */
#include "common/base/files.h"
#include "report/export/findings.h"
#include "report/export/overview.h"
#include "report/export/strips.h"
#include "report/export/text.h"
#include "report/export/waits.h"

#include <string.h>

enum {
    MIN_PHASE_ROWS = 4,
    MAX_PHASE_ROWS = 13,
    MAX_NOTE_LINES = 7,
    MAX_HIGHLIGHTS = 4,
    MAX_STOP_ROWS = 3,
};

/* Under this share of the run, a cost is not worth a line. */
static const double least_share = 0.02;

struct highlight {
    uint64_t ns; /* summed over ranks */
    const char *text;
};

static struct highlight top_row(const struct gt_run *run, enum gt_table table, const char *kind)
{
    GT_EACH (row, &run->tables[table]) {
        if (gt_matches(row->name, "MPI_Init* MPI_Finalize MPI_Session_init MPI_Session_finalize"))
            continue;
        const char *detail = "";
        if (table == GT_TABLE_COPIES)
            detail = gt_stringf(", %s", gt_size(gt_mean(run, row->bytes_sent)));
        else if (row->wait_ns)
            detail = gt_stringf(", %s of it waiting", gt_percent(row->wait_ns, row->time_ns));
        uint64_t calls = gt_max(gt_mean(run, row->calls), row->calls > 0);
        return (struct highlight){
            row->time_ns, gt_stringf("%s%s, %s%s", kind, gt_fit_name(row->name, 36),
                                     calls ? gt_counted(calls, "call") : "unfinished", detail)
        };
    }
    return (struct highlight){ 0 };
}

static struct highlight top_hot_spot(const struct gt_run *run)
{
    if (!run->hot_spots.count)
        return (struct highlight){ 0 };
    const struct gt_hot_spot *spot = run->hot_spots.items;
    const char *line = spot->file ? gt_stringf(" at %s", gt_source_line(spot)) : "";
    return (struct highlight){ spot->lead_ns, gt_stringf("host code in %s%s (sampled)",
                                                         gt_fit_name(spot->function, 30), line) };
}

static int costliest_first(const void *left, const void *right)
{
    return GT_COMPARE(((const struct highlight *)right)->ns, ((const struct highlight *)left)->ns);
}

static void print_highlights(struct gt_screen *screen, const struct gt_run *run)
{
    const struct gt_times *times = &run->times;
    struct highlight all[] = {
        top_row(run, GT_TABLE_KERNELS, "kernel "),
        top_row(run, GT_TABLE_COPIES, "copy "),
        top_row(run, GT_TABLE_MPI, ""),
        top_hot_spot(run),
        { times->blocked_ns, "host thread off its core: file output, sleep or a shared core" },
        { times->state_ns[GT_CUDA_OVERHEAD], "CUDA calls while the GPU was idle" },
        { times->state_ns[GT_STARTUP], "start-up and shutdown" },
    };
    qsort(all, GT_COUNT(all), sizeof all[0], costliest_first);
    for (size_t i = 0; i < GT_COUNT(all); i++) {
        bool is_blocked = all[i].ns == times->blocked_ns;
        if ((i >= MAX_HIGHLIGHTS && !is_blocked) || !all[i].ns ||
            (double)all[i].ns < least_share * (double)gt_times_total(times))
            continue;
        if (i == 0) {
            gt_put(screen, GT_STYLE_BOLD, "  Largest of each kind, per rank");
            gt_end_line(screen);
        }
        gt_line(screen, "  %8s  %s", gt_duration(gt_mean(run, all[i].ns)),
                gt_fit(all[i].text, GT_SCREEN_WIDTH - 12));
    }
}

static void print_efficiency(struct gt_screen *screen, const struct gt_run *run)
{
    const struct gt_efficiency *efficiency = &run->efficiency;
    if (!efficiency->is_known || run->ranks.count == 1 || run->deadlock.cycle.count)
        return;
    gt_line(screen, "  Parallel efficiency %.0f%% = load balance %.0f%% x communication %.0f%%",
            100 * efficiency->parallel, 100 * efficiency->load_balance,
            100 * efficiency->communication);
    gt_qualify_efficiency(screen, run);
}

static void print_notes(struct gt_screen *screen, const struct gt_run *run)
{
    struct gt_screen rehearsal = { 0 };
    size_t left_out = 0;
    GT_EACH (note, &run->notes) {
        if (note->is_minor)
            continue;
        gt_print_note(&rehearsal, note);
        if (rehearsal.lines < MAX_NOTE_LINES)
            gt_print_note(screen, note);
        else
            left_out++;
    }
    if (left_out)
        gt_line(screen, "  ! %s in the full report.", gt_counted(left_out, "more note"));
}

static const char *below(const char *path, const char *folder)
{
    char absolute[PATH_MAX];
    if (!folder || !gt_absolute_path(folder, absolute) || !gt_starts_with(path, absolute))
        return NULL;
    return path[strlen(absolute)] == '/' ? path + strlen(absolute) + 1 : NULL;
}

/* The shortest way to write the path that can still be pasted into a shell. */
static const char *short_path(const char *path, size_t width)
{
    char here[PATH_MAX];
    const char *relative = realpath(".", here) ? below(path, here) : NULL;
    const char *in_runs = below(path, getenv("GPUTRACE_DIR"));
    path = relative ? relative : path;
    if (gt_width(path) <= width)
        return path;
    return gt_fit(in_runs ? gt_stringf("$GPUTRACE_DIR/%s", in_runs)
                          : gt_stringf(".../%s", gt_base_name(path)),
                  width);
}

static void print_with_rows(struct gt_screen *screen, const struct gt_run *run, size_t phase_rows,
                            size_t finding_lines)
{
    gt_print_title(screen, run);
    gt_end_line(screen);
    gt_print_shares(screen, run);
    gt_end_line(screen);
    gt_print_phases(screen, run, phase_rows, false);
    gt_print_steps(screen, run);
    gt_end_line(screen);
    gt_print_strips(screen, run);
    gt_end_line(screen);
    gt_print_stops(screen, run, MAX_STOP_ROWS);
    if (!run->stops.count && (!run->findings.count || run->findings.items[0].is_note))
        print_highlights(screen, run);
    print_efficiency(screen, run);
    if (finding_lines)
        gt_print_top_findings(screen, run, finding_lines);
    gt_end_line(screen);
    print_notes(screen, run);
    gt_print_methods(screen, run);
    gt_line(screen, "  Saved in %s",
            short_path(run->path, GT_SCREEN_WIDTH - strlen("  Saved in ")));
    gt_line(screen, "  %s Next: gputrace report | gputrace timeline",
            gt_tracing_cost_sentence(run));
}

static size_t spare_lines(const struct gt_run *run, size_t phase_rows, size_t finding_lines)
{
    struct gt_screen rehearsal = { 0 };
    print_with_rows(&rehearsal, run, phase_rows, finding_lines);
    return gt_excess(GT_SCREEN_LINES, rehearsal.lines);
}

void gt_print_summary(struct gt_screen *screen, const struct gt_run *run)
{
    /* The findings get the lines that a few phases leave, and more phases get the rest. */
    size_t finding_lines = gt_max(spare_lines(run, MIN_PHASE_ROWS, 0), 1);
    print_with_rows(screen, run, gt_min(MAX_PHASE_ROWS, 1 + spare_lines(run, 1, finding_lines)),
                    finding_lines);
}
