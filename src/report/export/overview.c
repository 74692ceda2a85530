#include "report/export/overview.h"

#include "report/analyse/outline.h"
#include "report/export/grid.h"

#include <inttypes.h>
#include <math.h>

/* Distinct strings among the ranks: the first, and how many. */
struct tally {
    struct gt_map seen;
    const char *first;
};

static void count_text(struct tally *tally, const char *text)
{
    text = gt_string(text);
    tally->first = tally->first ? tally->first : text;
    gt_map_set(&tally->seen, (uintptr_t)text, 1);
}

static size_t finish_tally(struct tally *tally)
{
    size_t count = tally->seen.count;
    gt_map_release(&tally->seen);
    return count;
}

static const char *describe_gpus(const struct gt_run *run)
{
    struct tally uuids = { 0 };
    struct tally models = { 0 };
    GT_EACH (rank, &run->ranks) {
        GT_EACH (device, &rank->data.devices) {
            count_text(&uuids, gt_text_of(rank, device->uuid_text));
            count_text(&models, gt_text_of(rank, device->name_text));
        }
    }
    size_t count = finish_tally(&uuids);
    if (finish_tally(&models) == 1)
        return gt_stringf(", %s x %s", gt_grouped(count), gt_fit(models.first, 24));
    return count ? gt_stringf(", %s", gt_counted(count, "GPU")) : "";
}

static const char *describe_ranks(const struct gt_run *run)
{
    if (run->ranks.count == run->ranks_expected)
        return gt_counted(run->ranks.count, "rank");
    return gt_stringf("%s of %s %s", gt_grouped(run->ranks.count),
                      gt_counted(run->ranks_expected, "rank"),
                      run->request->ranks.count ? "shown" : "traced");
}

const char *gt_run_title(const struct gt_run *run)
{
    struct tally programs = { 0 };
    struct tally hosts = { 0 };
    GT_EACH (rank, &run->ranks) {
        count_text(&programs, gt_text_of(rank, rank->data.process.program_text));
        count_text(&hosts, gt_text_of(rank, rank->data.process.host_text));
    }
    const char *time = gt_duration(run->to_ns - run->from_ns);
    if (run->is_window)
        time = gt_stringf("%s to %s", gt_duration(run->from_ns), gt_duration(run->to_ns));
    const char *others = finish_tally(&programs) > 1 ? " and others" : "";
    return gt_stringf("%s%s, %s on %s%s, %s", gt_fit(programs.first, 32), others,
                      describe_ranks(run), gt_counted(finish_tally(&hosts), "node"),
                      describe_gpus(run), time);
}

void gt_print_title(struct gt_screen *screen, const struct gt_run *run)
{
    gt_paragraph(screen, GT_STYLE_BOLD, "gputrace: ", gt_run_title(run));
}

static void put_shares(struct gt_screen *screen, const struct gt_times *times, bool is_followed)
{
    static const struct {
        const char *label;
        enum gt_state colour;
    } headlines[GT_HEADLINE_COUNT] = {
        { "compute", GT_GPU_COMPUTE },
        { "transfer", GT_TRANSFER },
        { "communication", GT_COMMUNICATION },
        { "other", GT_STARTUP },
    };
    double total = (double)gt_max(gt_times_total(times), 1);
    for (int i = 0; i < GT_HEADLINE_COUNT; i++) {
        const char *share = gt_stringf("%.0f%%", 100 * (double)gt_times_headline(times, i) / total);
        gt_put(screen, (enum gt_style)headlines[i].colour,
               gt_stringf("  %s %-*s", headlines[i].label,
                          is_followed || i + 1 < GT_HEADLINE_COUNT ? 4 : 0, share));
    }
}

void gt_print_shares(struct gt_screen *screen, const struct gt_run *run)
{
    put_shares(screen, &run->times, run->ranks.count > 1);
    gt_line(screen, "%s", run->ranks.count > 1 ? " mean" : "");
    if (run->ranks.count == 1)
        return;
    const struct gt_rank *slowest = gt_slowest_rank(run);
    put_shares(screen, &slowest->times, true);
    gt_line(screen, " slowest (rank %" PRIu64 ")", slowest->data.process.rank);
}

static const char *phase_label(const struct gt_run *run, const struct gt_phase *phase)
{
    if (phase->kind == GT_PHASE_ROOT && run->request->phase)
        return gt_stringf("in %s", run->request->phase);
    if (phase->kind == GT_PHASE_ROOT && run->is_window)
        return "whole window";
    if (phase->kind == GT_PHASE_KERNEL)
        return gt_stringf("%s<<<>>>", phase->name);
    if (phase->kind == GT_PHASE_COPY)
        return gt_stringf("copy %s", phase->name);
    if (phase->kind == GT_PHASE_FUNCTION)
        return gt_stringf("%s%s", gt_without_namespaces(phase->name), run->has_marks ? "()" : "");
    return phase->name;
}

static void add_phase(struct gt_grid *grid, const struct gt_run *run, struct gt_outline_row row)
{
    const struct gt_phase *phase = &run->phases.items[row.phase];
    const struct gt_times *times = &phase->times;
    uint64_t total = gt_times_total(times);
    const char *const cells[] = {
        phase_label(run, phase),
        gt_duration(gt_mean(run, total)),
        gt_percent(times->state_ns[GT_GPU_COMPUTE], total),
        gt_percent(times->state_ns[GT_HOST_COMPUTE], total),
        gt_percent(times->state_ns[GT_TRANSFER], total),
        gt_percent(times->state_ns[GT_COMMUNICATION], total),
        times->wait_ns ? gt_stringf("(%s)", gt_percent(times->wait_ns, total)) : "-",
        gt_percent(gt_times_headline(times, GT_HEADLINE_OTHER), total),
    };
    gt_grid_add(grid, (size_t)row.depth * (run->request->is_brief ? 2 : 1), cells);
}

void gt_print_phases(struct gt_screen *screen, const struct gt_run *run, size_t max_rows,
                     bool is_detailed)
{
    struct gt_grid grid = { .alignments = "nrrrrrrr" };
    gt_outline outline = gt_outline_phases(run, max_rows, is_detailed);
    GT_GRID_ROW(&grid, "phase", "time", "GPU", "host", "transfer", "comm", "(wait)", "other");
    GT_EACH (row, &outline)
        add_phase(&grid, run, *row);
    /* Where there is a GPU, a column with nothing in it is news. */
    gt_grid_print(screen, &grid, run->tables[GT_TABLE_CUDA].count == 0);
    gt_vec_release(&outline);
}

void gt_print_steps(struct gt_screen *screen, const struct gt_run *run)
{
    const struct gt_steps *steps = &run->steps;
    if (!steps->count)
        return;
    const char *where =
        steps->phase ? gt_fit_name(gt_without_namespaces(run->phases.items[steps->phase].name), 30)
                     : "main";
    const char *trend =
        fabs(steps->trend) < 0.1
            ? ""
            : gt_stringf("; the last third is %.0f%% %s than the first", fabs(100 * steps->trend),
                         steps->trend > 0 ? "slower" : "quicker");
    gt_paragraph(screen, GT_STYLE_PLAIN, "  ",
                 gt_stringf("%s %s %s: first %s, median %s, slowest %s%s",
                            gt_counted(steps->count, "step"), steps->is_marked ? "of" : "in", where,
                            gt_duration(steps->first_ns), gt_duration(steps->median_ns),
                            gt_duration(steps->slowest_ns), trend));
}

void gt_print_methods(struct gt_screen *screen, const struct gt_run *run)
{
    bool is_sampled = run->times.sampled_ns && !(run->has_marks && run->request->is_brief);
    bool is_estimated = run->times.wait_ns && !run->waits_are_matched;
    if (is_sampled || is_estimated)
        gt_line(screen, "  %s%s%s", is_sampled ? "Host time of functions is sampled." : "",
                is_sampled && is_estimated ? " " : "",
                is_estimated ? "Waits are estimated from totals." : "");
}

const char *gt_tracing_cost_sentence(const struct gt_run *run)
{
    double percent = 100 * run->tracing_cost.slowdown;
    return gt_stringf("Tracing cost about %.*f%%.", percent < 2, percent);
}

void gt_print_note(struct gt_screen *screen, const struct gt_note *note)
{
    gt_paragraph(screen, GT_STYLE_WARNING, "  ! ", gt_stringf("%s.", note->text));
}

const char *gt_source_line(const struct gt_hot_spot *spot)
{
    return spot->file ? gt_stringf("%s:%" PRIu64, gt_fit(gt_base_name(spot->file), 28), spot->line)
                      : "";
}

void gt_print_heading(struct gt_screen *screen, const char *title, const char *remark)
{
    gt_end_line(screen);
    gt_put(screen, GT_STYLE_BOLD, title);
    gt_line(screen, " (%s)", remark);
}
