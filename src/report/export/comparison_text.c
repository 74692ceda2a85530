#include "report/export/comparison.h"
#include "report/export/grid.h"
#include "report/export/overview.h"

#include <math.h>
#include <string.h>

enum {
    MAX_PHASE_ROWS = 14,
    FOLDER_WIDTH = 26,
};

/* Of a run's time: a smaller difference is noise, and would only widen the tables. */
static const double least_shown_share = 0.002;
static const double least_told_share = 0.02;
static const double least_busy_share = 0.05;

const char *gt_comparison_name(const struct gt_comparison *comparison)
{
    static const char *const names[] = { [GT_STRONG_SCALING] = "strong scaling",
                                         [GT_WEAK_SCALING] = "weak scaling",
                                         [GT_BEFORE_AFTER] = "before and after" };
    return names[comparison->kind];
}

static const char *length_of(double ns)
{
    return gt_duration((uint64_t)llround(fabs(ns)));
}

static bool is_share(const struct gt_compared_run *run, double ns, double share)
{
    return fabs(ns) >= share * fmax(run->wall_ns, run->ideal_ns);
}

static const char *difference(const struct gt_compared_run *run, double ns)
{
    return is_share(run, ns, least_shown_share)
               ? gt_stringf("%c%s", ns < 0 ? '-' : '+', length_of(ns))
               : "-";
}

static const char *number_of(const struct gt_comparison *comparison,
                             const struct gt_compared_run *run)
{
    return gt_grouped((uint64_t)(run - comparison->runs.items) + 1);
}

static const char *cause_label(const struct gt_comparison *comparison, enum gt_cause cause,
                               bool is_gain)
{
    bool is_change = comparison->kind == GT_BEFORE_AFTER;
    if (cause == GT_CAUSE_LAUNCH && is_change)
        return gt_states[GT_CUDA_OVERHEAD].label;
    if (cause == GT_CAUSE_WORK && (is_change || is_gain))
        return "compute";
    if (cause == GT_CAUSE_WORK && comparison->kind == GT_WEAK_SCALING)
        return "work that grew";
    return gt_causes[cause].label;
}

/* The innermost phase that holds most of the run's loss to one cause, or 0. */
static uint32_t main_place(const struct gt_comparison *comparison,
                           const struct gt_compared_run *run, enum gt_cause cause)
{
    uint32_t place = 0;
    gt_outline outline = gt_outline_losses(comparison, run, MAX_PHASE_ROWS);
    GT_EACH (row, &outline)
        if (run->phases.items[row->phase].lost_ns[cause] / run->phases.items[0].lost_ns[cause] >
            0.6)
            place = row->phase;
    gt_vec_release(&outline);
    return place;
}

/* "1.2 s of transfer in solve, and 0.3 s of start-up": the causes of one sign, largest first. */
static const char *list_causes(const struct gt_comparison *comparison,
                               const struct gt_compared_run *run, double sign)
{
    const char *list = NULL;
    struct gt_compared_phase left = run->phases.items[0];
    for (;;) {
        enum gt_cause most = 0;
        for (enum gt_cause cause = 1; cause < GT_CAUSE_COUNT; cause++)
            most = sign * left.lost_ns[cause] > sign * left.lost_ns[most] ? cause : most;
        if (!is_share(run, fmax(sign * left.lost_ns[most], 0), least_told_share))
            return list;
        uint32_t place = main_place(comparison, run, most);
        const char *name = gt_without_namespaces(comparison->phases.items[place].name);
        list = gt_stringf("%s%s%s of %s%s%s", list ? list : "", list ? ", " : "",
                          length_of(left.lost_ns[most]), cause_label(comparison, most, sign < 0),
                          place ? " in " : "", place ? gt_fit_name(name, 36) : "");
        left.lost_ns[most] = 0;
    }
}

const char *gt_comparison_verdict(const struct gt_comparison *comparison,
                                  const struct gt_compared_run *run)
{
    bool is_scaling = comparison->kind != GT_BEFORE_AFTER;
    const char *saved = list_causes(comparison, run, -1);
    const char *lost = list_causes(comparison, run, 1);
    const char *subject = is_scaling ? gt_stringf("On %s it", gt_counted(run->ranks, "rank"))
                                     : gt_stringf("Run %s", number_of(comparison, run));
    if (!saved && !lost)
        return gt_stringf("%s differs from %s by under 2%% in each cause.", subject,
                          is_scaling ? "the ideal" : "run 1");
    return gt_stringf("%s%s%s%s.", subject, saved ? gt_stringf(" saves %s", saved) : "",
                      saved && lost ? "; it" : "",
                      lost ? gt_stringf(" %s %s", is_scaling ? "loses" : "adds", lost) : "");
}

const char *gt_serial_share_text(const struct gt_comparison *comparison)
{
    const char *base = gt_counted(comparison->smallest->ranks, "rank");
    if (comparison->serial_share < 0.0005)
        return "Serial share, start-up aside: none that these runs can show.";
    return gt_stringf("Serial share, start-up aside: %.1f%%. However many ranks it gets, that "
                      "allows at most %.*fx the %s of %s.",
                      100 * comparison->serial_share, comparison->speedup_limit < 10 ? 2 : 0,
                      comparison->speedup_limit,
                      comparison->kind == GT_WEAK_SCALING ? "throughput" : "speed", base);
}

/* As the user named it. Runs of one program differ only at the end. */
static const char *folder_of(const struct gt_compared_run *run)
{
    const char *path = run->run->request->path;
    size_t length = strlen(path);
    return length > FOLDER_WIDTH ? gt_stringf("..%s", path + length - (FOLDER_WIDTH - 2)) : path;
}

static void print_runs(struct gt_screen *screen, const struct gt_comparison *comparison)
{
    bool is_scaling = comparison->kind != GT_BEFORE_AFTER;
    struct gt_grid grid = { .alignments = "rrrrrrn" };
    GT_GRID_ROW(&grid, "run", "ranks", "time", "ideal", "speed-up", "efficiency", "folder");
    GT_EACH (run, &comparison->runs)
        GT_GRID_ROW(&grid, number_of(comparison, run), gt_grouped(run->ranks),
                    length_of(run->wall_ns), is_scaling ? length_of(run->ideal_ns) : "-",
                    gt_stringf("%.2fx", run->speedup),
                    is_scaling ? gt_stringf("%.0f%%", 100 * run->efficiency) : "-", folder_of(run));
    gt_grid_print(screen, &grid, true);
}

/* With no run, it adds the heading. */
static void add_causes(struct gt_grid *grid, size_t indent, const char *name,
                       const struct gt_compared_run *run, uint32_t phase)
{
    const char *cells[2 + GT_CAUSE_COUNT] = { name, "total" };
    if (run)
        cells[1] = difference(run, gt_compared_loss(&run->phases.items[phase]));
    for (int cause = 0; cause < GT_CAUSE_COUNT; cause++)
        cells[2 + cause] = run ? difference(run, run->phases.items[phase].lost_ns[cause])
                               : gt_causes[cause].heading;
    gt_grid_add(grid, indent, cells);
}

static void print_losses(struct gt_screen *screen, const struct gt_comparison *comparison)
{
    struct gt_grid grid = { .alignments = "rrrrrrrrr" };
    gt_print_heading(screen, "Lost time", "measured less ideal, per rank");
    add_causes(&grid, 0, "ranks", NULL, 0);
    GT_EACH (run, &comparison->runs)
        if (run != comparison->runs.items)
            add_causes(&grid, 0, gt_grouped(run->ranks), run, 0);
    gt_grid_print(screen, &grid, true);
}

static void print_phases(struct gt_screen *screen, const struct gt_comparison *comparison,
                         const struct gt_compared_run *run)
{
    struct gt_grid grid = { .alignments = "nrrrrrrrr" };
    gt_outline outline = gt_outline_losses(comparison, run, MAX_PHASE_ROWS);
    add_causes(&grid, 0, "phase", NULL, 0);
    GT_EACH (row, &outline) {
        const struct gt_phase *phase = &comparison->phases.items[row->phase];
        bool is_function = phase->kind == GT_PHASE_FUNCTION;
        const char *name = is_function ? gt_without_namespaces(phase->name) : phase->name;
        add_causes(&grid, (size_t)row->depth,
                   gt_stringf("%s%s", name, is_function && comparison->has_marks ? "()" : ""), run,
                   row->phase);
    }
    gt_grid_print(screen, &grid, true);
    gt_vec_release(&outline);
}

static void add_change(struct gt_grid *grid, const struct gt_compared_run *run, const char *name,
                       double before_ns, double after_ns)
{
    if (fmax(before_ns, after_ns) >= (double)GT_MICROSECOND)
        GT_GRID_ROW(grid, name, length_of(before_ns), length_of(after_ns),
                    difference(run, after_ns - before_ns));
}

static void print_change(struct gt_screen *screen, const struct gt_comparison *comparison,
                         const struct gt_compared_run *run)
{
    const struct gt_compared_run *first = comparison->runs.items;
    struct gt_grid grid = { .alignments = "nrrr" };
    gt_print_heading(screen, gt_stringf("Run %s against run 1", number_of(comparison, run)),
                     "per rank");
    GT_GRID_ROW(&grid, "state", "before", "after", "change");
    for (int state = 0; state < GT_STATE_COUNT; state++)
        add_change(&grid, run, gt_states[state].label, first->phases.items[0].state_ns[state],
                   run->phases.items[0].state_ns[state]);
    add_change(&grid, run, "total", first->wall_ns, run->wall_ns);
    gt_grid_print(screen, &grid, false);
    gt_end_line(screen);
    print_phases(screen, comparison, run);
    gt_end_line(screen);
    gt_paragraph(screen, GT_STYLE_BOLD, "  ", gt_comparison_verdict(comparison, run));
}

static void print_scaling(struct gt_screen *screen, const struct gt_comparison *comparison)
{
    const struct gt_compared_run *run = comparison->largest;
    if (run == comparison->runs.items)
        run = &comparison->runs.items[comparison->runs.count - 1];
    if (comparison->runs.count > 2)
        print_losses(screen, comparison);
    gt_print_heading(screen, gt_stringf("Lost on %s, by phase", gt_counted(run->ranks, "rank")),
                     "measured less ideal, per rank");
    print_phases(screen, comparison, run);
    gt_end_line(screen);
    gt_paragraph(screen, GT_STYLE_BOLD, "  ", gt_comparison_verdict(comparison, run));
    gt_paragraph(screen, GT_STYLE_PLAIN, "  ", gt_serial_share_text(comparison));
}

static void print_methods(struct gt_screen *screen, const struct gt_comparison *comparison)
{
    bool is_estimated = false;
    GT_EACH (run, &comparison->runs) {
        is_estimated |= run->run->times.wait_ns && !run->run->waits_are_matched;
        if (run->queued_ns > least_busy_share * run->wall_ns)
            gt_line(screen,
                    "  In run %s a rank went without a core for %s, which is in these times.",
                    number_of(comparison, run), length_of(run->queued_ns));
    }
    if (is_estimated)
        gt_line(screen, "  The split of imbalance from communication is estimated from totals.");
}

void gt_print_comparison(struct gt_screen *screen, const struct gt_comparison *comparison)
{
    const struct gt_rank *rank = comparison->runs.items[0].run->ranks.items;
    gt_paragraph(screen, GT_STYLE_BOLD, "gputrace: ",
                 gt_stringf("%s, %s", gt_fit(gt_text_of(rank, rank->data.process.program_text), 32),
                            gt_comparison_name(comparison)));
    gt_end_line(screen);
    print_runs(screen, comparison);
    GT_EACH (warning, &comparison->warnings)
        gt_paragraph(screen, GT_STYLE_WARNING, "  ! ", gt_stringf("Warning: %s.", *warning));
    if (comparison->kind != GT_BEFORE_AFTER)
        print_scaling(screen, comparison);
    else
        for (size_t i = 1; i < comparison->runs.count; i++)
            print_change(screen, comparison, &comparison->runs.items[i]);
    print_methods(screen, comparison);
}
