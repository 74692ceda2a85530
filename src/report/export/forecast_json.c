#include "report/export/forecast.h"
#include "report/export/json.h"

static void put_replay(struct gt_json *json, const struct gt_run *run)
{
    const struct gt_forecast *forecast = &run->forecast;
    gt_json_open(json, "replay", '{', true);
    gt_json_seconds(json, "from_s", forecast->from_ns);
    gt_json_seconds(json, "measured_s", forecast->measured_ns);
    gt_json_seconds(json, "replayed_s", forecast->replayed_ns);
    gt_json_boolean(json, "whole", !forecast->is_part);
    gt_json_text(json, "doubt", forecast->doubt);
    gt_json_close(json, '}');
}

static void put_critical_path(struct gt_json *json, const struct gt_run *run)
{
    static const char *const kinds[] = { [GT_PHASE_MARK] = "mark",
                                         [GT_PHASE_FUNCTION] = "function",
                                         [GT_PHASE_MPI_CALL] = "mpi",
                                         [GT_PHASE_KERNEL] = "kernel",
                                         [GT_PHASE_COPY] = "copy" };
    const struct gt_forecast *forecast = &run->forecast;
    gt_json_open(json, "critical_path", '{', false);
    gt_json_seconds(json, "length_s", gt_times_total(forecast->phases.items));
    gt_json_state_times(json, forecast->phases.items);
    gt_json_open(json, "ranks_s", '[', true);
    GT_EACH (ns, &forecast->rank_ns)
        gt_json_seconds(json, NULL, *ns);
    gt_json_close(json, ']');
    gt_json_open(json, "phases", '[', false);
    for (uint32_t id = 1; id < forecast->phases.count; id++) {
        if (!gt_times_total(&forecast->phases.items[id]))
            continue;
        gt_json_open(json, NULL, '{', true);
        gt_json_phase_path(json, "path", run->phases.items, id);
        gt_json_text(json, "kind", kinds[run->phases.items[id].kind]);
        gt_json_state_times(json, &forecast->phases.items[id]);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
    gt_json_close(json, '}');
}

static void put_what_if(struct gt_json *json, const struct gt_run *run)
{
    gt_json_open(json, "what_if", '{', false);
    gt_json_open(json, "changes", '[', true);
    GT_EACH (what_if, &run->request->what_ifs)
        gt_json_text(json, NULL, gt_describe_what_if(what_if));
    gt_json_close(json, ']');
    gt_json_seconds(json, "measured_s", run->to_ns - run->from_ns);
    gt_json_seconds(json, "expected_s", run->forecast.expected_ns);
    gt_json_close(json, '}');
}

void gt_put_forecast(struct gt_json *json, const struct gt_run *run)
{
    if (run->forecast.phases.count) {
        put_replay(json, run);
        put_critical_path(json, run);
    } else {
        gt_json_text(json, "replay", NULL);
        gt_json_text(json, "critical_path", NULL);
    }
    if (run->request->what_ifs.count)
        put_what_if(json, run);
    else
        gt_json_text(json, "what_if", NULL);
}
