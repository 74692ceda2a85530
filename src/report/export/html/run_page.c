/* The web page of one run. script/run/types.js describes its data. */
#include "report/analyse/clocks.h"
#include "report/analyse/messages.h"
#include "report/export/formats/formats.h"
#include "report/export/html/document.h"
#include "report/export/html/lanes.h"
#include "report/export/json.h"
#include "report/export/overview.h"
#include "report/export/text.h"
#include "report/export/waits.h"

enum {
    MOST_RANKS_WITH_TABLES = 64,
    MOST_MATRIX_SIDE = 128,
    NEAR_RANKS = 2,
};

static void put_tables(struct gt_json *json, const gt_rows *tables)
{
    gt_json_open(json, "tables", '{', true);
    gt_json_tables(json, tables);
    gt_json_close(json, '}');
}

static void put_ranks(struct gt_json *json, const struct gt_run *run)
{
    const struct gt_rank *slowest = gt_slowest_rank(run);
    gt_json_integer(json, "slowest", (uint64_t)(slowest - run->ranks.items));
    gt_json_open(json, "ranks", '[', false);
    GT_EACH (rank, &run->ranks) {
        const struct gt_process *process = &rank->data.process;
        gt_json_open(json, NULL, '{', true);
        gt_json_integer(json, "rank", process->rank);
        gt_json_text(json, "host", gt_text_of(rank, process->host_text));
        gt_json_seconds(json, "start_s", gt_run_time(run, rank, rank->window_from_ns));
        gt_json_seconds(json, "wall_s", gt_wall_ns(rank));
        gt_json_boolean(json, "complete", process->complete);
        gt_json_text(json, "last_call", gt_last_call(rank));
        gt_json_times(json, &rank->times);
        if (rank == slowest || rank < run->ranks.items + MOST_RANKS_WITH_TABLES)
            put_tables(json, rank->tables);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

static void put_phases(struct gt_json *json, const struct gt_run *run)
{
    static const char *const kinds[] = {
        [GT_PHASE_ROOT] = "root",         [GT_PHASE_MARK] = "mark",
        [GT_PHASE_FUNCTION] = "function", [GT_PHASE_MPI_CALL] = "MPI call",
        [GT_PHASE_KERNEL] = "kernel",     [GT_PHASE_COPY] = "copy",
    };
    gt_json_open(json, "phases", '[', false);
    GT_EACH (phase, &run->phases) {
        bool is_window = phase->kind == GT_PHASE_ROOT && run->is_window;
        gt_json_open(json, NULL, '{', true);
        gt_json_text(json, "name", is_window ? "whole window" : phase->name);
        gt_json_text(json, "kind", kinds[phase->kind]);
        gt_json_integer(json, "parent", phase->parent);
        gt_json_integer(json, "most_calls", phase->most_calls);
        gt_json_seconds(json, "most_s", phase->most_ns);
        gt_json_times(json, &phase->times);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

static void put_steps(struct gt_json *json, const struct gt_run *run)
{
    const struct gt_steps *steps = &run->steps;
    gt_json_open(json, "steps", '{', true);
    gt_json_integer(json, "stride", steps->stride);
    gt_json_open(json, "start_s", '[', true);
    GT_EACH (step, &steps->kept)
        gt_json_seconds(json, NULL, gt_run_time(run, run->ranks.items, step->start_ns));
    gt_json_close(json, ']');
    gt_json_open(json, "time_s", '[', true);
    GT_EACH (step, &steps->kept)
        gt_json_seconds(json, NULL, step->ns);
    gt_json_close(json, ']');
    gt_json_close(json, '}');
}

/* Neighbouring ranks share a row and a column, where there are many. */
static void put_matrix(struct gt_json *json, const struct gt_run *run)
{
    gt_pairs pairs = gt_sum_pairs(run);
    uint64_t ranks = run->ranks_expected;
    GT_EACH (pair, &pairs)
        ranks = gt_max(ranks, gt_max(pair->from, pair->to) + 1);
    uint64_t group = gt_excess(ranks, 1) / MOST_MATRIX_SIDE + 1;
    gt_pairs cells = { 0 };
    gt_vec_resize(&cells, (size_t)MOST_MATRIX_SIDE * MOST_MATRIX_SIDE);
    GT_EACH (pair, &pairs) {
        uint64_t from = pair->from / group;
        uint64_t to = pair->to / group;
        struct gt_pair *cell = &cells.items[from * MOST_MATRIX_SIDE + to];
        *cell = (struct gt_pair){ from, to, cell->count + pair->count, cell->bytes + pair->bytes };
    }
    gt_json_open(json, "matrix", '{', true);
    gt_json_integer(json, "ranks", ranks);
    gt_json_integer(json, "group", group);
    gt_json_open(json, "cells", '[', true);
    GT_EACH (cell, &cells)
        if (cell->count)
            gt_json_pair(json, cell);
    gt_json_close(json, ']');
    gt_json_close(json, '}');
    gt_vec_release(&cells);
    gt_vec_release(&pairs);
}

/* Of a finding's costly paths, the one nearest to the rank at fault, so that both are in sight. */
static const struct gt_blame *telling_blame(const struct gt_run *run,
                                            const struct gt_finding *finding)
{
    const struct gt_blame *best = NULL;
    uint64_t most_ns = 0;
    uint64_t least_distance = UINT64_MAX;
    GT_EACH (blame, &finding->blamed)
        most_ns = gt_max(most_ns, blame->ns);
    GT_EACH (blame, &finding->blamed) {
        uint64_t own = run->ranks.items[blame->rank].data.process.rank;
        uint64_t at_fault = finding->ranks.count ? finding->ranks.items[0] : own;
        /* Among a few ranks, all are in sight. */
        uint64_t distance = gt_max(gt_max(own, at_fault) - gt_min(own, at_fault), NEAR_RANKS);
        bool is_better = !best || distance < least_distance ||
                         (distance == least_distance && blame->ns > best->ns);
        if (blame->ns >= most_ns / 2 && is_better) {
            best = blame;
            least_distance = distance;
        }
    }
    return best;
}

/* For each finding, where to look for an instance, or null. */
static void put_instances(struct gt_json *json, const struct gt_run *run)
{
    gt_json_open(json, "instances", '[', true);
    GT_EACH (finding, &run->findings) {
        const struct gt_blame *blame = telling_blame(run, finding);
        if (!blame) {
            gt_json_text(json, NULL, NULL);
            continue;
        }
        gt_json_open(json, NULL, '{', true);
        gt_json_integer(json, "rank", blame->rank);
        gt_json_integer(json, "phase",
                        run->ranks.items[blame->rank].paths.items[blame->path].phase);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

static void put_stops(struct gt_json *json, const struct gt_run *run)
{
    gt_json_open(json, "stops", '[', false);
    if (run->deadlock.cycle.count)
        gt_json_text(json, NULL, gt_stringf("%s %s", run->deadlock.text, run->deadlock.advice));
    GT_EACH (stop, &run->stops)
        gt_json_text(json, NULL, gt_stringf("Last seen, %s.", gt_describe_stop(run, stop)));
    gt_json_close(json, ']');
}

static void print_data(FILE *stream, const void *subject)
{
    const struct gt_run *run = subject;
    struct gt_json json = { .stream = stream };
    gt_json_open(&json, NULL, '{', false);
    gt_json_text(&json, "title", gt_run_title(run));
    gt_json_text(&json, "name",
                 gt_text_of(run->ranks.items, run->ranks.items->data.process.run_text));
    gt_json_open(&json, "report", '{', false);
    gt_json_run_figures(&json, run);
    gt_json_close(&json, '}');
    put_stops(&json, run);
    gt_json_states(&json);
    put_ranks(&json, run);
    put_tables(&json, run->tables);
    put_phases(&json, run);
    put_steps(&json, run);
    put_matrix(&json, run);
    put_instances(&json, run);
    gt_json_page_timeline(&json, run);
    gt_json_close(&json, '}');
}

static void print_text(struct gt_screen *screen, const void *subject)
{
    gt_print_summary(screen, subject);
}

bool gt_write_html(const struct gt_output *output, void *context, struct gt_error *error)
{
    (void)error;
    gt_print_document(output->stream, &(struct gt_document){ gt_run_title(context), GT_SCRIPT_RUN,
                                                             print_data, print_text, context });
    return true;
}
