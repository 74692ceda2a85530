#include "report/export/html/comparison_page.h"

#include "report/export/comparison.h"
#include "report/export/html/document.h"

enum {
    MOST_PHASES = 24
};

static const char *title_of(const struct gt_comparison *comparison)
{
    const struct gt_rank *rank = comparison->runs.items[0].run->ranks.items;
    return gt_stringf("%s, %s", gt_text_of(rank, rank->data.process.program_text),
                      gt_comparison_name(comparison));
}

static void put_causes(struct gt_json *json)
{
    gt_json_open(json, "causes", '[', false);
    for (int cause = 0; cause < GT_CAUSE_COUNT; cause++) {
        gt_json_open(json, NULL, '{', true);
        gt_json_text(json, "key", gt_causes[cause].key);
        gt_json_text(json, "heading", gt_causes[cause].heading);
        gt_json_text(json, "label", gt_causes[cause].label);
        gt_json_text(json, "colour", gt_states[gt_causes[cause].colour].key);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

static void put_explanation(struct gt_json *json, const struct gt_comparison *comparison,
                            const struct gt_compared_run *run)
{
    gt_outline outline = gt_outline_losses(comparison, run, MOST_PHASES);
    gt_json_open(json, NULL, '{', true);
    gt_json_text(json, "verdict", gt_comparison_verdict(comparison, run));
    gt_json_open(json, "phases", '[', true);
    GT_EACH (row, &outline)
        gt_json_integer(json, NULL, row->phase);
    gt_json_close(json, ']');
    gt_json_close(json, '}');
    gt_vec_release(&outline);
}

/* A list of two: the comparison's own JSON, and the words that go with it. */
static void print_data(FILE *stream, const void *subject)
{
    const struct gt_comparison *comparison = subject;
    bool is_scaling = comparison->kind != GT_BEFORE_AFTER;
    struct gt_json json = { .stream = stream };
    fputc('[', stream);
    gt_print_comparison_json(stream, comparison);
    fputc(',', stream);
    gt_json_open(&json, NULL, '{', false);
    gt_json_text(&json, "title", title_of(comparison));
    gt_json_text(&json, "serial", is_scaling ? gt_serial_share_text(comparison) : NULL);
    gt_json_states(&json);
    put_causes(&json);
    gt_json_open(&json, "runs", '[', false);
    GT_EACH (run, &comparison->runs)
        put_explanation(&json, comparison, run);
    gt_json_close(&json, ']');
    gt_json_close(&json, '}');
    fputc(']', stream);
}

static void print_text(struct gt_screen *screen, const void *subject)
{
    gt_print_comparison(screen, subject);
}

bool gt_write_comparison_page(const struct gt_output *output, void *context, struct gt_error *error)
{
    (void)error;
    gt_print_document(output->stream,
                      &(struct gt_document){ title_of(context), GT_SCRIPT_COMPARISON, print_data,
                                             print_text, context });
    return true;
}
