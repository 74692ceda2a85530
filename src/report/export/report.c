/* The full report: the summary's figures, and the tables behind them. */
#include "report/analyse/outline.h"
#include "report/export/findings.h"
#include "report/export/forecast.h"
#include "report/export/gpu.h"
#include "report/export/grid.h"
#include "report/export/overview.h"
#include "report/export/strips.h"
#include "report/export/text.h"
#include "report/export/traffic.h"
#include "report/export/waits.h"

#include <inttypes.h>

enum {
    MAX_PHASE_ROWS = 80,
    MAX_TABLE_ROWS = 40,
    MAX_RANK_ROWS = 64,
    MAX_HOT_SPOTS = 15,
};

static const char *duration_or_dash(uint64_t ns)
{
    return ns ? gt_duration(ns) : "-";
}

static const char *size_or_dash(uint64_t bytes)
{
    return bytes ? gt_size(bytes) : "-";
}

static void print_marks(struct gt_screen *screen, const struct gt_run *run)
{
    struct sums {
        uint64_t ranks, calls, elapsed_ns, most_ns;
    };
    GT_VEC(struct sums) sums = { 0 };
    gt_vec_resize(&sums, run->phases.count);
    GT_EACH (rank, &run->ranks) {
        GT_EACH (figures, &rank->phases) {
            struct sums *sum = &sums.items[figures->phase];
            *sum = (struct sums){ sum->ranks + 1, sum->calls + figures->calls,
                                  sum->elapsed_ns + figures->elapsed_ns,
                                  gt_max(sum->most_ns, figures->elapsed_ns) };
        }
    }
    struct gt_grid grid = { .alignments = "nrrrr" };
    gt_outline outline = gt_outline_phases(run, MAX_PHASE_ROWS, true);
    gt_print_heading(screen, "Marked phases", "begin to end, as the program's own timer would say");
    GT_GRID_ROW(&grid, "phase", "ranks", "calls/rank", "mean", "longest");
    GT_EACH (row, &outline) {
        const struct gt_phase *phase = &run->phases.items[row->phase];
        const struct sums *sum = &sums.items[row->phase];
        if (phase->kind == GT_PHASE_MARK && phase->is_selected && sum->ranks)
            gt_grid_add(&grid, (size_t)row->depth - 1,
                        (const char *const[]){ phase->name, gt_grouped(sum->ranks),
                                               gt_grouped(sum->calls / sum->ranks),
                                               gt_duration(sum->elapsed_ns / sum->ranks),
                                               gt_duration(sum->most_ns) });
    }
    gt_grid_print(screen, &grid, false);
    gt_vec_release(&outline);
    gt_vec_release(&sums);
}

static void print_more(struct gt_screen *screen, size_t count, size_t shown, const char *hint)
{
    if (count > shown)
        gt_line(screen, "  and %s more; %s", gt_grouped(count - shown), hint);
}

static size_t ranks_shown(const struct gt_run *run)
{
    return run->request->ranks.count ? run->ranks.count : gt_min(run->ranks.count, MAX_RANK_ROWS);
}

static void print_ranks(struct gt_screen *screen, const struct gt_run *run)
{
    struct gt_grid grid = { .alignments = "rrrrrrrrrrr" };
    gt_print_heading(screen, "Ranks", "blocked is part of host, and wait part of comm");
    GT_GRID_ROW(&grid, "rank", "time", "GPU", "host", "blocked", "transfer", "comm", "wait", "CUDA",
                "I/O", "start");
    for (const struct gt_rank *rank = run->ranks.items; rank < run->ranks.items + ranks_shown(run);
         rank++) {
        const uint64_t *ns = rank->times.state_ns;
        uint64_t total = gt_times_total(&rank->times);
        GT_GRID_ROW(&grid, gt_stringf("%" PRIu64, rank->data.process.rank), gt_duration(total),
                    gt_percent(ns[GT_GPU_COMPUTE], total), gt_percent(ns[GT_HOST_COMPUTE], total),
                    gt_percent(rank->times.blocked_ns, total), gt_percent(ns[GT_TRANSFER], total),
                    gt_percent(ns[GT_COMMUNICATION], total), gt_percent(rank->times.wait_ns, total),
                    gt_percent(ns[GT_CUDA_OVERHEAD], total), gt_percent(ns[GT_IO], total),
                    gt_percent(ns[GT_STARTUP], total));
    }
    gt_grid_print(screen, &grid, true);
    print_more(screen, run->ranks.count, ranks_shown(run), "choose them with --ranks");
}

static void add_placement(struct gt_grid *grid, const struct gt_rank *rank)
{
    const struct gt_process *process = &rank->data.process;
    const char *gpu = "-";
    uint64_t gpu_bytes = 0;
    GT_EACH (device, &rank->data.devices) {
        gpu = gt_stringf("%.12s%s", gt_text_of(rank, device->uuid_text),
                         rank->data.devices.count > 1 ? "+" : "");
        gpu_bytes += device->peak_bytes;
    }
    GT_GRID_ROW(grid, gt_stringf("%" PRIu64, process->rank), gt_text_of(rank, process->host_text),
                gt_fit(gt_text_of(rank, process->cores_text), 14),
                gt_stringf("%.1f", gt_busy_threads(rank)), size_or_dash(process->peak_memory_bytes),
                gpu, size_or_dash(gpu_bytes));
}

static void print_placement(struct gt_screen *screen, const struct gt_run *run)
{
    struct gt_grid grid = { .alignments = "rnlrrlr" };
    gt_print_heading(screen, "Placement", "busy threads on average, and peak memory");
    GT_GRID_ROW(&grid, "rank", "host", "cores", "busy", "memory", "GPU", "GPU memory");
    for (size_t i = 0; i < ranks_shown(run); i++)
        add_placement(&grid, &run->ranks.items[i]);
    gt_grid_print(screen, &grid, true);
}

static void add_table_row(struct gt_grid *grid, enum gt_table table, const struct gt_row *row,
                          uint64_t table_ns)
{
    bool is_mpi = table == GT_TABLE_MPI;
    bool has_rate = !is_mpi && row->bytes_sent && row->time_ns;
    uint64_t rate = has_rate ? gt_whole((double)row->bytes_sent / (double)row->time_ns * 1e9) : 0;
    GT_GRID_ROW(grid, gt_percent(row->time_ns, table_ns), gt_duration(row->time_ns),
                gt_grouped(row->calls), row->calls ? gt_duration(row->time_ns / row->calls) : "-",
                duration_or_dash(is_mpi ? row->wait_ns : row->hidden_ns),
                size_or_dash(row->bytes_sent),
                has_rate ? gt_stringf("%s/s", gt_size(rate)) : size_or_dash(row->bytes_received),
                row->name);
}

static void print_table(struct gt_screen *screen, const struct gt_run *run, enum gt_table table,
                        const char *title, const char *remark)
{
    const gt_rows *rows = &run->tables[table];
    if (!rows->count)
        return;
    uint64_t table_ns = 0;
    GT_EACH (row, rows)
        table_ns += row->time_ns;
    bool is_mpi = table == GT_TABLE_MPI;
    struct gt_grid grid = { .alignments = "rrrrrrrn" };
    gt_print_heading(screen, title,
                     gt_stringf("%s%s", remark, run->ranks.count > 1 ? ", summed over ranks" : ""));
    GT_GRID_ROW(&grid, "%", "time", "calls", "mean", is_mpi ? "wait" : "hidden",
                is_mpi ? "sent" : "bytes", is_mpi ? "received" : "rate", "name");
    for (size_t i = 0; i < gt_min(rows->count, MAX_TABLE_ROWS); i++)
        add_table_row(&grid, table, &rows->items[i], table_ns);
    gt_grid_print(screen, &grid, true);
    print_more(screen, rows->count, MAX_TABLE_ROWS, "--json has them all");
}

static void print_hot_spots(struct gt_screen *screen, const struct gt_run *run)
{
    if (!run->hot_spots.count)
        return;
    struct gt_grid grid = { .alignments = "rrrln" };
    gt_print_heading(screen, "Hottest host code", "sampled, per rank; narrow it with --phase NAME");
    GT_GRID_ROW(&grid, "%", "time", "other threads", "line", "function");
    for (size_t i = 0; i < gt_min(run->hot_spots.count, MAX_HOT_SPOTS); i++) {
        const struct gt_hot_spot *spot = &run->hot_spots.items[i];
        GT_GRID_ROW(&grid, gt_percent(spot->lead_ns, gt_times_total(&run->times)),
                    duration_or_dash(gt_mean(run, spot->lead_ns)),
                    duration_or_dash(gt_mean(run, spot->worker_ns)), gt_source_line(spot),
                    spot->function);
    }
    gt_grid_print(screen, &grid, true);
}

static void print_hidden(struct gt_screen *screen, const struct gt_run *run)
{
    uint64_t transfer_ns = 0;
    uint64_t communication_ns = 0;
    GT_EACH (rank, &run->ranks) {
        transfer_ns += rank->hidden_transfer_ns;
        communication_ns += rank->hidden_communication_ns;
    }
    if (transfer_ns || communication_ns)
        gt_line(screen, "  Hidden under other work, at no cost: transfer %s, communication %s",
                gt_duration(gt_mean(run, transfer_ns)),
                gt_duration(gt_mean(run, communication_ns)));
}

static void print_efficiency(struct gt_screen *screen, const struct gt_run *run)
{
    const struct gt_efficiency *efficiency = &run->efficiency;
    if (!efficiency->is_known || run->ranks.count == 1)
        return;
    gt_print_heading(screen, "Efficiency", "between MPI_Init and MPI_Finalize");
    gt_line(screen, "  %3.0f%%  parallel: the share of all ranks' time spent outside communication",
            100 * efficiency->parallel);
    gt_line(screen, "  %3.0f%%  load balance: the mean rank's work against the busiest rank's",
            100 * efficiency->load_balance);
    gt_line(screen, "  %3.0f%%  communication: the share of the busiest rank's time that is work",
            100 * efficiency->communication);
    gt_qualify_efficiency(screen, run);
}

void gt_print_report(struct gt_screen *screen, const struct gt_run *run)
{
    gt_print_title(screen, run);
    gt_end_line(screen);
    gt_print_shares(screen, run);
    print_hidden(screen, run);
    GT_EACH (note, &run->notes)
        gt_print_note(screen, note);
    gt_end_line(screen);
    gt_print_strips(screen, run);
    if (run->stops.count)
        gt_end_line(screen);
    gt_print_stops(screen, run, MAX_RANK_ROWS);
    gt_print_findings(screen, run);
    gt_print_wait_causes(screen, run);

    gt_print_heading(screen, "Phases", "time per rank, with children, and its split");
    gt_print_phases(screen, run, MAX_PHASE_ROWS, true);
    gt_print_steps(screen, run);
    gt_print_methods(screen, run);
    if (run->has_marks)
        print_marks(screen, run);
    gt_print_critical_path(screen, run);
    print_ranks(screen, run);
    print_efficiency(screen, run);
    gt_print_gpu_efficiency(screen, run);
    print_table(screen, run, GT_TABLE_KERNELS, "Kernels", "device time");
    print_table(screen, run, GT_TABLE_COPIES, "Copies", "device time");
    print_table(screen, run, GT_TABLE_MPI_COPIES, "Copies made by MPI or NCCL", "device time");
    print_table(screen, run, GT_TABLE_MIGRATIONS, "Page migrations", "device time");
    print_table(screen, run, GT_TABLE_MEMSETS, "Memsets", "device time");
    print_table(screen, run, GT_TABLE_CUDA, "CUDA driver calls", "host time");
    gt_print_gpu_details(screen, run);
    print_table(screen, run, GT_TABLE_MPI, "MPI calls", "host time");
    gt_print_traffic(screen, run);
    print_hot_spots(screen, run);
    print_placement(screen, run);
    gt_end_line(screen);
    gt_line(screen, "%s Read from %s", gt_tracing_cost_sentence(run), run->path);
}
