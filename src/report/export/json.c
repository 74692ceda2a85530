#include "report/export/json.h"

#include "report/analyse/clocks.h"
#include "report/analyse/messages.h"
#include "report/export/findings.h"
#include "report/export/forecast.h"
#include "report/export/gpu.h"
#include "report/export/waits.h"

#include <math.h>

enum {
    SCHEMA = 1,
    MAX_HOT_SPOTS = 200,
};

void gt_json_state_times(struct gt_json *json, const struct gt_times *times)
{
    gt_json_open(json, "time_s", '{', true);
    for (int state = 0; state < GT_STATE_COUNT; state++)
        gt_json_seconds(json, gt_states[state].key, times->state_ns[state]);
    gt_json_close(json, '}');
}

void gt_json_times(struct gt_json *json, const struct gt_times *times)
{
    gt_json_state_times(json, times);
    gt_json_seconds(json, "wait_s", times->wait_ns);
    gt_json_seconds(json, "host_blocked_s", times->blocked_ns);
}

static void put_row(struct gt_json *json, enum gt_table table, const struct gt_row *row)
{
    bool is_copy =
        table == GT_TABLE_COPIES || table == GT_TABLE_MPI_COPIES || table == GT_TABLE_MIGRATIONS;
    gt_json_open(json, NULL, '{', true);
    gt_json_text(json, is_copy ? "kind" : "name", row->name);
    gt_json_integer(json, "calls", row->calls);
    if (table == GT_TABLE_MPI) {
        gt_json_integer(json, "bytes_sent", row->bytes_sent);
        gt_json_integer(json, "bytes_received", row->bytes_received);
        gt_json_seconds(json, "wait_s", row->wait_ns);
        gt_json_integer(json, "device_buffers", row->device_buffers);
        gt_json_integer(json, "managed_buffers", row->managed_buffers);
    } else if (is_copy || table == GT_TABLE_MEMSETS) {
        gt_json_integer(json, "bytes", row->bytes_sent);
        if (is_copy)
            gt_json_integer(json, "pageable_bytes", row->pageable_bytes);
    } else if (table == GT_TABLE_KERNELS) {
        gt_json_integer(json, "unfinished", row->unfinished);
        gt_put_shape(json, row);
    }
    gt_json_seconds(json, "time_s", row->time_ns);
    gt_json_close(json, '}');
}

const char *const gt_table_keys[GT_TABLE_COUNT] = {
    [GT_TABLE_MPI] = "mpi",
    [GT_TABLE_CUDA] = "cuda",
    [GT_TABLE_KERNELS] = "kernels",
    [GT_TABLE_COPIES] = "copies",
    [GT_TABLE_MEMSETS] = "memsets",
    [GT_TABLE_MPI_COPIES] = "mpi_copies",
    [GT_TABLE_MIGRATIONS] = "migrations",
};

void gt_json_tables(struct gt_json *json, const gt_rows tables[GT_TABLE_COUNT])
{
    for (int table = 0; table < GT_TABLE_COUNT; table++) {
        gt_json_open(json, gt_table_keys[table], '[', false);
        GT_EACH (row, &tables[table])
            put_row(json, table, row);
        gt_json_close(json, ']');
    }
}

void gt_json_phase_path(struct gt_json *json, const char *key, const struct gt_phase *phases,
                        uint32_t phase)
{
    GT_VEC(const char *) names = { 0 };
    for (; phase; phase = phases[phase].parent)
        gt_vec_add(&names, phases[phase].name);
    gt_json_open(json, key, '[', true);
    while (names.count)
        gt_json_text(json, NULL, names.items[--names.count]);
    gt_json_close(json, ']');
    gt_vec_release(&names);
}

static void put_phases(struct gt_json *json, const char *key, const struct gt_run *run,
                       const struct gt_rank *rank, enum gt_phase_kind kind)
{
    gt_json_open(json, key, '[', false);
    GT_EACH (figures, &rank->phases) {
        const struct gt_phase *phase = &run->phases.items[figures->phase];
        if (phase->kind != kind || !phase->is_selected)
            continue;
        gt_json_open(json, NULL, '{', true);
        gt_json_phase_path(json, "path", run->phases.items, figures->phase);
        if (kind == GT_PHASE_MARK) {
            gt_json_integer(json, "calls", figures->calls);
            gt_json_seconds(json, "elapsed_s", figures->elapsed_ns);
        } else {
            gt_json_text(json, "calls", NULL);
            gt_json_text(json, "elapsed_s", NULL);
        }
        gt_json_times(json, &figures->times);
        gt_json_seconds(json, "sampled_s", figures->times.sampled_ns);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

static void put_rank(struct gt_json *json, const struct gt_run *run, const struct gt_rank *rank)
{
    const struct gt_process *process = &rank->data.process;
    gt_json_open(json, NULL, '{', false);
    gt_json_integer(json, "rank", process->rank);
    gt_json_text(json, "host", gt_text_of(rank, process->host_text));
    gt_json_text(json, "program", gt_text_of(rank, process->program_text));
    gt_json_text(json, "cores", gt_text_of(rank, process->cores_text));
    gt_json_integer(json, "clock", rank->clock);
    gt_json_seconds(json, "start_s", gt_run_time(run, rank, rank->window_from_ns));
    gt_json_seconds(json, "wall_s", gt_wall_ns(rank));
    gt_json_boolean(json, "complete", process->complete);
    gt_json_text(json, "last_call", gt_last_call(rank));
    gt_json_boolean(json, "timeline_whole", rank->timeline_is_whole);
    gt_json_times(json, &rank->times);
    gt_json_seconds(json, "hidden_transfer_s", rank->hidden_transfer_ns);
    gt_json_seconds(json, "hidden_communication_s", rank->hidden_communication_ns);
    gt_json_seconds(json, "estimated_s", rank->data.totals.overall.estimated_ns);
    gt_json_seconds(json, "tracer_cpu_s", process->tracer_cpu_ns);
    gt_json_real(json, "busy_threads", gt_busy_threads(rank));
    gt_json_integer(json, "peak_host_bytes", process->peak_memory_bytes);
    gt_put_gpu_of_rank(json, run, rank);
    gt_json_tables(json, rank->tables);
    put_phases(json, "phases", run, rank, run->has_marks ? GT_PHASE_MARK : GT_PHASE_FUNCTION);
    put_phases(json, "functions", run, rank, GT_PHASE_FUNCTION);
    gt_json_close(json, '}');
}

void gt_json_pair(struct gt_json *json, const struct gt_pair *pair)
{
    gt_json_open(json, NULL, '{', true);
    gt_json_integer(json, "from", pair->from);
    gt_json_integer(json, "to", pair->to);
    gt_json_integer(json, "count", pair->count);
    gt_json_integer(json, "bytes", pair->bytes);
    gt_json_close(json, '}');
}

static void put_messages(struct gt_json *json, const struct gt_run *run)
{
    gt_pairs pairs = gt_sum_pairs(run);
    gt_json_open(json, "messages", '[', false);
    GT_EACH (pair, &pairs)
        gt_json_pair(json, pair);
    gt_json_close(json, ']');
    gt_vec_release(&pairs);
}

static void put_message_sizes(struct gt_json *json, const struct gt_run *run)
{
    gt_message_sizes sizes = gt_sum_message_sizes(run);
    gt_json_open(json, "message_sizes", '[', false);
    GT_EACH (size, &sizes) {
        gt_json_open(json, NULL, '{', true);
        gt_json_integer(json, "least", size->least);
        gt_json_integer(json, "most", size->most);
        gt_json_integer(json, "count", size->count);
        gt_json_integer(json, "bytes", size->bytes);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
    gt_vec_release(&sizes);
}

static void put_clocks(struct gt_json *json, const struct gt_run *run)
{
    static const char *const methods[] = {
        [GT_CLOCK_REFERENCE] = "reference",  [GT_CLOCK_BY_TIME_OF_DAY] = "time of day",
        [GT_CLOCK_BY_INIT] = "MPI_Init",     [GT_CLOCK_BY_ONE_WAY_MESSAGES] = "one-way messages",
        [GT_CLOCK_BY_MESSAGES] = "messages",
    };
    gt_json_open(json, "clocks", '[', false);
    GT_EACH (clock, &run->clocks) {
        bool is_bounded =
            clock->method == GT_CLOCK_REFERENCE || clock->method == GT_CLOCK_BY_MESSAGES;
        gt_json_open(json, NULL, '{', true);
        gt_json_text(json, "host", clock->host);
        gt_json_text(json, "aligned_by", methods[clock->method]);
        gt_json_real(json, "drift_ppm", clock->drift * 1e6);
        gt_json_real(json, "uncertainty_s", is_bounded ? clock->uncertainty_ns / 1e9 : NAN);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

static void put_efficiency(struct gt_json *json, const struct gt_efficiency *efficiency)
{
    gt_json_open(json, "efficiency", '{', true);
    gt_json_real(json, "parallel", efficiency->parallel);
    gt_json_real(json, "load_balance", efficiency->load_balance);
    gt_json_real(json, "communication", efficiency->communication);
    gt_put_gpu_efficiency(json, &efficiency->gpu);
    gt_json_close(json, '}');
}

static void put_steps(struct gt_json *json, const struct gt_run *run)
{
    const struct gt_steps *steps = &run->steps;
    if (!steps->count) {
        gt_json_text(json, "steps", NULL);
        return;
    }
    gt_json_open(json, "steps", '{', true);
    gt_json_phase_path(json, "path", run->phases.items, steps->phase);
    gt_json_boolean(json, "marked", steps->is_marked);
    gt_json_integer(json, "rank", steps->rank);
    gt_json_integer(json, "count", steps->count);
    gt_json_seconds(json, "first_s", steps->first_ns);
    gt_json_seconds(json, "median_s", steps->median_ns);
    gt_json_seconds(json, "slowest_s", steps->slowest_ns);
    gt_json_integer(json, "slowest_step", steps->slowest_step);
    gt_json_real(json, "trend", steps->trend);
    gt_json_close(json, '}');
}

static void put_hot_spots(struct gt_json *json, const struct gt_run *run)
{
    gt_json_open(json, "hot_lines", '[', false);
    for (size_t i = 0; i < gt_min(run->hot_spots.count, MAX_HOT_SPOTS); i++) {
        const struct gt_hot_spot *spot = &run->hot_spots.items[i];
        gt_json_open(json, NULL, '{', true);
        gt_json_text(json, "function", spot->function);
        gt_json_text(json, "file", spot->file);
        gt_json_integer(json, "line", spot->line);
        gt_json_seconds(json, "time_s", spot->lead_ns / run->ranks.count);
        gt_json_seconds(json, "other_threads_s", spot->worker_ns / run->ranks.count);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

static void put_tracing_cost(struct gt_json *json, const struct gt_tracing_cost *cost)
{
    gt_json_open(json, "tracing_cost", '{', true);
    gt_json_seconds(json, "time_s", cost->ns);
    gt_json_seconds(json, "cupti_s", cost->gpu_ns);
    gt_json_real(json, "slowdown", cost->slowdown);
    gt_json_close(json, '}');
}

void gt_json_run_figures(struct gt_json *json, const struct gt_run *run)
{
    gt_json_integer(json, "schema", SCHEMA);
    gt_json_integer(json, "ranks_expected", run->ranks_expected);
    gt_json_integer(json, "ranks_traced", run->ranks_traced);
    gt_json_text(json, "wait_method", run->waits_are_matched ? "matched" : "estimated");
    gt_json_seconds(json, "from_s", run->from_ns);
    gt_json_seconds(json, "to_s", run->to_ns);
    put_message_sizes(json, run);
    put_efficiency(json, &run->efficiency);
    put_tracing_cost(json, &run->tracing_cost);
    put_steps(json, run);
    put_hot_spots(json, run);
    gt_put_findings(json, run);
    gt_put_forecast(json, run);
    gt_put_waits(json, run);
    gt_json_open(json, "notes", '[', false);
    GT_EACH (note, &run->notes)
        gt_json_text(json, NULL, note->text);
    gt_json_close(json, ']');
}

void gt_print_json(FILE *stream, const struct gt_run *run)
{
    struct gt_json json = { .stream = stream };
    gt_json_open(&json, NULL, '{', false);
    gt_json_run_figures(&json, run);
    gt_json_open(&json, "ranks", '[', false);
    GT_EACH (rank, &run->ranks)
        put_rank(&json, run, rank);
    gt_json_close(&json, ']');
    put_clocks(&json, run);
    put_messages(&json, run);
    gt_json_close(&json, '}');
}
