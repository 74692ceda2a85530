/* The findings, the waits and where a job was last seen, as JSON. */
#include "report/analyse/blame/blame.h"
#include "report/analyse/gpu.h"
#include "report/analyse/places.h"
#include "report/export/findings.h"
#include "report/export/json.h"
#include "report/export/overview.h"
#include "report/export/waits.h"

static void put_ranks(struct gt_json *json, const char *key, const gt_rank_numbers *ranks)
{
    gt_json_open(json, key, '[', true);
    GT_EACH (rank, ranks)
        gt_json_integer(json, NULL, *rank);
    gt_json_close(json, ']');
}

static void put_finding(struct gt_json *json, const struct gt_run *run,
                        const struct gt_finding *finding)
{
    gt_json_open(json, NULL, '{', false);
    gt_json_text(json, "id", finding->id);
    gt_json_seconds(json, "cost_s", finding->cost_ns);
    if (finding->expected_ns)
        gt_json_seconds(json, "expected_s", finding->expected_ns);
    else
        gt_json_text(json, "expected_s", NULL);
    gt_json_boolean(json, "note", finding->is_note);
    put_ranks(json, "ranks", &finding->ranks);
    gt_json_text(json, "where", finding->where);
    gt_json_text(json, "function", finding->function);
    gt_json_phase_path(json, "phase", run->phases.items, finding->phase);
    gt_json_text(json, "text", finding->text);
    gt_json_text(json, "advice", finding->advice);
    gt_json_close(json, '}');
}

void gt_put_findings(struct gt_json *json, const struct gt_run *run)
{
    gt_json_text(json, "ncu_command", run->findings.count ? NULL : gt_ncu_command(run));
    gt_json_open(json, "findings", '[', false);
    GT_EACH (finding, &run->findings)
        put_finding(json, run, finding);
    gt_json_close(json, ']');
}

static const char *call_of(const struct gt_run *run, const struct gt_wait_cause *cause)
{
    const struct gt_rank *rank = &run->ranks.items[cause->typical.rank];
    return gt_text_of(rank, gt_path_of(rank, cause->typical.path)->name);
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
    put_ranks(json, "ranks", &waiters);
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
    put_ranks(json, "ranks", &stop->ranks);
    gt_json_text(json, "call", stop->call);
    gt_json_text(json, "where", stop->where);
    gt_json_phase_path(json, "phase", run->phases.items, stop->phase);
    gt_json_seconds(json, "for_s", stop->least_ns);
    put_ranks(json, "waiting_for", &stop->awaited);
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
    put_ranks(json, "wait_cycle", &run->deadlock.cycle);
}
