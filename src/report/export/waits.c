#include "report/export/waits.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/findings/rule.h"
#include "report/export/findings.h"
#include "report/export/json.h"
#include "report/export/overview.h"

enum {
    MAX_CAUSE_ROWS = 10
};

static const char *call_of(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    const struct gt_rank *rank = &run->ranks.items[cause->typical.rank];
    return gt_text_of(rank, gt_path_of(rank, cause->typical.path)->name);
}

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

static const char *describe_stop(const struct gt_run *run, const struct gt_stop *stop)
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

void gt_print_stops(struct gt_screen *screen, const struct gt_run *run, size_t max_rows)
{
    if (!run->stops.count)
        return;
    gt_put(screen, GT_STYLE_BOLD, "  Where the ranks were last seen");
    gt_end_line(screen);
    for (size_t i = 0; i < gt_min(run->stops.count, max_rows); i++) {
        const struct gt_stop *stop = &run->stops.items[i];
        gt_paragraph(screen, GT_STYLE_PLAIN, "    ",
                     gt_fit(gt_stringf("%s: %s", gt_rank_list(stop->ranks.items, stop->ranks.count),
                                       describe_stop(run, stop)),
                            140));
    }
    if (run->stops.count > max_rows)
        gt_line(screen, "    and %s", gt_counted(run->stops.count - max_rows, "more place"));
    if (run->deadlock.cycle.count)
        gt_paragraph(screen, GT_STYLE_WARNING, "  ! ",
                     gt_stringf("%s %s", run->deadlock.text, run->deadlock.advice));
}

static void put_cause(struct gt_json *json, const struct gt_run *run,
                      const struct gt_wait_cause *cause)
{
    static const char *const reasons[] = {
        [GT_LATE_WITH_EQUAL_WORK] = "equal work", [GT_LATE_FROM_MORE_WORK] = "more work",
        [GT_LATE_FROM_LONE_WORK] = "lone work",   [GT_LATE_FROM_WAITING] = "waiting",
        [GT_LATE_BY_DESIGN] = "task farm",
    };
    gt_rank_numbers waiters = gt_waiters_of(run, cause);
    gt_json_open(json, NULL, '{', true);
    gt_json_seconds(json, "wait_s", gt_mean(run, cause->ns));
    gt_put_ranks(json, "ranks", &waiters);
    gt_json_text(json, "call", call_of(run, cause));
    gt_json_text(json, "where",
                 gt_where(run, &run->ranks.items[cause->typical.rank], cause->typical.path));
    gt_json_integer(json, "late_rank", run->ranks.items[cause->culprit].data.process.rank);
    gt_json_phase_path(json, "late_phase", run->phases.items, cause->inner_phase);
    gt_json_text(json, "reason", reasons[cause->lateness]);
    gt_json_close(json, '}');
    gt_vec_release(&waiters);
}

static void put_stop(struct gt_json *json, const struct gt_run *run, const struct gt_stop *stop)
{
    gt_json_open(json, NULL, '{', true);
    gt_put_ranks(json, "ranks", &stop->ranks);
    gt_json_text(json, "call", stop->call);
    gt_json_text(json, "where", stop->where);
    gt_json_phase_path(json, "phase", run->phases.items, stop->phase);
    gt_json_seconds(json, "for_s", stop->least_ns);
    gt_put_ranks(json, "waiting_for", &stop->awaited);
    gt_json_close(json, '}');
}

void gt_put_waits(struct gt_json *json, const struct gt_run *run)
{
    gt_json_open(json, "waits", '[', false);
    GT_EACH (cause, &run->wait_causes)
        put_cause(json, run, cause);
    gt_json_close(json, ']');
    gt_json_open(json, "last_seen", '[', false);
    GT_EACH (stop, &run->stops)
        put_stop(json, run, stop);
    gt_json_close(json, ']');
    gt_put_ranks(json, "wait_cycle", &run->deadlock.cycle);
}
