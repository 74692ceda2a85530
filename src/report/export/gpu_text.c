#include "report/analyse/gpu.h"
#include "report/export/gpu.h"
#include "report/export/grid.h"
#include "report/export/overview.h"

#include <inttypes.h>

enum {
    MAX_SHAPES = 15
};

void gt_print_gpu_efficiency(struct gt_screen *screen, const struct gt_run *run)
{
    const struct gt_gpu_efficiency *gpu = &run->efficiency.gpu;
    if (!gpu->is_known)
        return;
    gt_print_heading(screen, "GPU efficiency",
                     "the three multiply to the mean GPU's time in kernels");
    gt_line(screen, "  %3.0f%%  balance: the mean GPU's kernel time against the busiest GPU's",
            100 * gpu->balance);
    gt_line(screen, "  %3.0f%%  transfer: the share of the busiest GPU's work that is not copying",
            100 * gpu->transfer);
    gt_line(screen,
            "  %3.0f%%  orchestration: the share of the run in which the host keeps it busy",
            100 * gpu->orchestration);
}

static const char *sides(const uint32_t size[3])
{
    if (size[2] > 1)
        return gt_stringf("%ux%ux%u", size[0], size[1], size[2]);
    return size[1] > 1 ? gt_stringf("%ux%u", size[0], size[1]) : gt_stringf("%u", size[0]);
}

static void print_shapes(struct gt_screen *screen, const gt_rows *kernels)
{
    if (!kernels->count || !kernels->items[0].shape_ns)
        return;
    struct gt_grid grid = { .alignments = "rrrrn" };
    gt_print_heading(screen, "Launches", "each kernel's costliest shape");
    GT_GRID_ROW(&grid, "grid", "block", "registers", "shared", "name");
    for (const struct gt_row *row = kernels->items;
         row < kernels->items + gt_min(kernels->count, MAX_SHAPES); row++)
        if (row->shape_ns)
            GT_GRID_ROW(&grid, sides(row->shape.grid), sides(row->shape.block),
                        gt_grouped(row->shape.registers),
                        row->shape.shared_bytes ? gt_size(row->shape.shared_bytes) : "-",
                        row->name);
    gt_grid_print(screen, &grid, true);
}

static void say(struct gt_screen *screen, const char *text)
{
    gt_paragraph(screen, GT_STYLE_PLAIN, "  ", text);
}

static struct gt_remark_totals sum_over_ranks(const struct gt_run *run, enum gt_remark remark)
{
    struct gt_remark_totals sum = { 0 };
    GT_EACH (rank, &run->ranks) {
        struct gt_remark_totals part = gt_sum_remarks(rank, remark);
        sum.count += part.count;
        sum.bytes += part.bytes;
        sum.elapsed_ns += part.elapsed_ns;
    }
    return sum;
}

static void print_memory(struct gt_screen *screen, const struct gt_run *run)
{
    GT_EACH (row, &run->tables[GT_TABLE_COPIES])
        if (gt_matches(row->name, "HtoD DtoH"))
            say(screen, gt_stringf("%s: %s with pinned host memory, %s with pageable", row->name,
                                   gt_size(row->bytes_sent - row->pageable_bytes),
                                   gt_size(row->pageable_bytes)));
    if (sum_over_ranks(run, GT_REMARK_MANAGED_MEMORY).count)
        say(screen,
            gt_stringf("Managed memory: %s on the GPU, %s on the host",
                       gt_counted(sum_over_ranks(run, GT_REMARK_GPU_FAULTS).count, "page fault"),
                       gt_grouped(sum_over_ranks(run, GT_REMARK_HOST_FAULTS).count)));
    GT_EACH (row, &run->tables[GT_TABLE_MPI])
        if (row->device_buffers || row->managed_buffers)
            say(screen, gt_stringf("%s was given %s and %s", row->name,
                                   gt_counted(row->device_buffers, "device buffer"),
                                   gt_counted(row->managed_buffers, "managed buffer")));
}

static void print_setting(struct gt_screen *screen, const struct gt_run *run,
                          const struct gt_rank *rank)
{
    const struct gt_cuda *cuda = &rank->data.cuda;
    struct gt_remark_totals jit = sum_over_ranks(run, GT_REMARK_JIT);
    if (cuda->mpi_support)
        say(screen, cuda->mpi_support == GT_YES ? "This MPI has CUDA support"
                                                : "This MPI has no CUDA support");
    if (jit.count)
        say(screen, gt_stringf("The driver compiled PTX for %s", gt_duration(jit.elapsed_ns)));
    GT_EACH (code, &rank->data.device_code)
        if (code->architectures_text)
            say(screen, gt_stringf("%s holds %s", gt_text_of(rank, code->file_text),
                                   gt_text_of(rank, code->architectures_text)));
    GT_EACH (device, &rank->data.devices)
        say(screen,
            gt_stringf("Rank %" PRIu64 " used %s (sm_%" PRIu64 ", %s), of %s visible",
                       rank->data.process.rank, gt_text_of(rank, device->name_text),
                       device->capability, gt_counted(device->multiprocessors, "multiprocessor"),
                       gt_grouped(rank->data.visible_devices.count)));
}

static const struct gt_rank *first_with_gpu(const struct gt_run *run)
{
    GT_EACH (rank, &run->ranks)
        if (rank->data.visible_devices.count)
            return rank;
    return NULL;
}

void gt_print_gpu_details(struct gt_screen *screen, const struct gt_run *run)
{
    print_shapes(screen, &run->tables[GT_TABLE_KERNELS]);
    const struct gt_rank *rank = first_with_gpu(run);
    if (!rank)
        return;
    gt_print_heading(screen, "CUDA",
                     run->ranks.count > 1 ? "amounts are summed over ranks"
                                          : "memory, code and devices");
    print_memory(screen, run);
    print_setting(screen, run, rank);
}
