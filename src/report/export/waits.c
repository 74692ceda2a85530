#include "report/export/waits.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/places.h"
#include "report/export/overview.h"

enum {
    MAX_CAUSE_ROWS = 10
};

void gt_print_wait_causes(struct gt_screen *screen, const struct gt_run *run)
{
    size_t shown = 0;
    uint64_t rest_ns = 0;
    GT_EACH (cause, &run->wait_causes) {
        if (shown == MAX_CAUSE_ROWS || cause->ns < gt_times_total(&run->times) / 1000) {
            rest_ns += cause->ns;
            continue;
        }
        if (!shown++)
            gt_print_heading(screen, "Who waits for whom",
                             run->waits_are_matched ? "per rank"
                                                    : "per rank, estimated from totals");
        gt_paragraph(screen, GT_STYLE_PLAIN,
                     gt_stringf("  %8s  ", gt_duration(gt_mean(run, cause->ns))),
                     gt_describe_wait(run, cause));
    }
    if (shown && rest_ns)
        gt_line(screen, "  %8s  the rest; --json has them all", gt_duration(gt_mean(run, rest_ns)));
}

static const char *describe_place(const struct gt_run *run, const struct gt_stop *stop)
{
    const char *phase = stop->phase ? gt_stringf(" in %s", gt_phase_name(run, stop->phase)) : "";
    if (!stop->call)
        return gt_stringf("outside MPI and CUDA%s", phase);
    bool has_line = stop->where[0] && !gt_same(stop->where, run->phases.items[stop->phase].name);
    const char *text = gt_stringf("%s in %s%s%s", gt_duration(stop->least_ns), stop->call, phase,
                                  has_line ? gt_stringf(" (%s)", stop->where) : "");
    if (!stop->awaited.count)
        return text;
    const struct gt_rank *only =
        stop->awaited.count == 1 ? gt_rank_numbered(run, stop->awaited.items[0]) : NULL;
    return gt_stringf("%s, waiting for %s%s", text,
                      gt_rank_list(stop->awaited.items, stop->awaited.count),
                      only && only->data.process.complete ? ", which has exited" : "");
}

const char *gt_describe_stop(const struct gt_run *run, const struct gt_stop *stop)
{
    return gt_stringf("%s: %s", gt_rank_list(stop->ranks.items, stop->ranks.count),
                      describe_place(run, stop));
}

void gt_print_stops(struct gt_screen *screen, const struct gt_run *run, size_t max_rows)
{
    if (!run->stops.count)
        return;
    gt_put(screen, GT_STYLE_BOLD, "  Where the ranks were last seen");
    gt_end_line(screen);
    for (size_t i = 0; i < gt_min(run->stops.count, max_rows); i++)
        gt_paragraph(screen, GT_STYLE_PLAIN, "    ",
                     gt_fit(gt_describe_stop(run, &run->stops.items[i]), 140));
    if (run->stops.count > max_rows)
        gt_line(screen, "    and %s", gt_counted(run->stops.count - max_rows, "more place"));
    if (run->deadlock.cycle.count)
        gt_paragraph(screen, GT_STYLE_WARNING, "  ! ",
                     gt_stringf("%s %s", run->deadlock.text, run->deadlock.advice));
}
