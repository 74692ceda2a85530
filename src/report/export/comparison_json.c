#include "report/export/comparison.h"
#include "report/export/json.h"

enum {
    SCHEMA = 1
};

static void put_figures(struct gt_json *json, const struct gt_compared_phase *phase)
{
    gt_json_open(json, "time_s", '{', true);
    for (int state = 0; state < GT_STATE_COUNT; state++)
        gt_json_real(json, gt_states[state].key, phase->state_ns[state] / 1e9);
    gt_json_close(json, '}');
    gt_json_open(json, "lost_s", '{', true);
    for (int cause = 0; cause < GT_CAUSE_COUNT; cause++)
        gt_json_real(json, gt_causes[cause].key, phase->lost_ns[cause] / 1e9);
    gt_json_close(json, '}');
}

static void put_run(struct gt_json *json, const struct gt_comparison *comparison,
                    const struct gt_compared_run *run)
{
    const struct gt_rank *rank = run->run->ranks.items;
    gt_json_open(json, NULL, '{', false);
    gt_json_text(json, "folder", run->run->path);
    gt_json_text(json, "program", gt_text_of(rank, rank->data.process.program_text));
    gt_json_integer(json, "ranks", run->ranks);
    gt_json_real(json, "wall_s", run->wall_ns / 1e9);
    gt_json_real(json, "ideal_s", run->ideal_ns / 1e9);
    gt_json_real(json, "speedup", run->speedup);
    gt_json_real(json, "efficiency", run->efficiency);
    gt_json_real(json, "queued_s", run->queued_ns / 1e9);
    gt_json_text(json, "wait_method", run->run->waits_are_matched ? "matched" : "estimated");
    put_figures(json, run->phases.items);
    gt_json_open(json, "phases", '[', false);
    for (uint32_t id = 1; id < run->phases.count; id++) {
        gt_json_open(json, NULL, '{', true);
        gt_json_phase_path(json, "path", comparison->phases.items, id);
        gt_json_boolean(json, "marked", comparison->phases.items[id].kind == GT_PHASE_MARK);
        put_figures(json, &run->phases.items[id]);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
    gt_json_close(json, '}');
}

void gt_print_comparison_json(FILE *stream, const struct gt_comparison *comparison)
{
    struct gt_json json = { .stream = stream };
    gt_json_open(&json, NULL, '{', false);
    gt_json_integer(&json, "schema", SCHEMA);
    gt_json_text(&json, "kind", gt_comparison_name(comparison));
    gt_json_real(&json, "serial_share", comparison->serial_share);
    gt_json_real(&json, "speedup_limit", comparison->speedup_limit);
    gt_json_open(&json, "runs", '[', false);
    GT_EACH (run, &comparison->runs)
        put_run(&json, comparison, run);
    gt_json_close(&json, ']');
    gt_json_open(&json, "warnings", '[', false);
    GT_EACH (warning, &comparison->warnings)
        gt_json_text(&json, NULL, *warning);
    gt_json_close(&json, ']');
    gt_json_close(&json, '}');
}
