#include "report/analyse/gpu.h"

#include "report/analyse/kernel_names.h"

#include <string.h>

/* With several devices to a rank, the states are of them all together, and device times must do. */
struct gt_device_load gt_device_load(const struct gt_run *run, const struct gt_rank *rank,
                                     const struct gt_device *device)
{
    struct gt_device_load load = { 0 };
    GT_EACH (work, &rank->data.totals.work) {
        const struct gt_path_totals *row = &rank->data.totals.paths.items[work->path];
        uint64_t state = gt_path_of(rank, work->path)->state;
        if (work->device != device->ordinal || !row->elapsed_ns ||
            !gt_is_selected(run, rank, work->path))
            continue;
        double shown = (double)gt_excess(row->elapsed_ns, row->hidden_ns) / (double)row->elapsed_ns;
        if (state == GT_GPU_COMPUTE)
            load.compute_ns += work->elapsed_ns;
        else if (state == GT_TRANSFER)
            load.transfer_ns += (uint64_t)(shown * (double)work->elapsed_ns);
    }
    load.compute_ns = gt_min(load.compute_ns, rank->times.state_ns[GT_GPU_COMPUTE]);
    load.transfer_ns = gt_min(load.transfer_ns, rank->times.state_ns[GT_TRANSFER]);
    return load;
}

struct gt_times gt_times_between_kernels(const struct gt_rank *rank)
{
    uint64_t all_ns = 0;
    GT_EACH (slice, &rank->data.totals.slices)
        all_ns += slice->state_ns[GT_GPU_COMPUTE];
    /* A memset or a warm-up in the set-up, or a last sum in the check, does not widen the span. */
    uint64_t fringe_ns = all_ns / 200;
    uint64_t done_ns = 0;
    struct gt_times between = { 0 };
    GT_EACH (slice, &rank->data.totals.slices) {
        if (done_ns >= all_ns - fringe_ns)
            break;
        done_ns += slice->state_ns[GT_GPU_COMPUTE];
        if (done_ns <= fringe_ns)
            continue;
        for (int state = 0; state < GT_STATE_COUNT; state++)
            between.state_ns[state] += slice->state_ns[state];
    }
    return between;
}

struct gt_remark_totals gt_sum_remarks(const struct gt_rank *rank, enum gt_remark remark)
{
    struct gt_remark_totals sum = { .remark = remark };
    GT_EACH (row, &rank->data.totals.remarks) {
        if (row->remark == remark) {
            sum.count += row->count;
            sum.bytes += row->bytes;
            sum.elapsed_ns += row->elapsed_ns;
        }
    }
    return sum;
}

static const char *shell_word(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-";
    if (text[0] && !text[strspn(text, plain)])
        return text;
    const char *quoted = "";
    for (const char *quote; (quote = strchr(text, '\'')) != NULL; text = quote + 1)
        quoted = gt_stringf("%s%.*s'\\''", quoted, (int)(quote - text), text);
    return gt_stringf("'%s%s'", quoted, text);
}

/* ncu knows a kernel by its symbol, or a C++ one by its bare name. */
static const char *name_for_ncu(const struct gt_rank *rank, const char *spelt)
{
    GT_EACH (path, &rank->data.names.paths) {
        const char *symbol = path->kind == GT_PATH_KERNEL ? gt_text_of(rank, path->name) : "";
        if (symbol[0] && gt_spell_kernel(symbol) == spelt &&
            gt_offload_of_kernel(symbol) != GT_OFFLOAD_CUDA)
            return symbol;
    }
    const char *name = gt_substring(spelt, strcspn(spelt, "<"));
    return strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
}

const char *gt_ncu_command(const struct gt_run *run)
{
    const struct gt_rank *rank = run->ranks.items;
    const struct gt_row *top = rank->tables[GT_TABLE_KERNELS].items;
    uint64_t running_ns = gt_times_total(&rank->times) - rank->times.state_ns[GT_STARTUP];
    if (!rank->tables[GT_TABLE_KERNELS].count ||
        gt_min(top->time_ns, rank->times.state_ns[GT_GPU_COMPUTE]) <= running_ns / 2)
        return NULL;
    return gt_stringf(
        "%sncu --kernel-name %s --launch-count 3 %s",
        rank->tables[GT_TABLE_MPI].count ? "mpirun -n 1 " : "",
        shell_word(name_for_ncu(rank, top->name)),
        shell_word(gt_stringf("./%s", gt_text_of(rank, rank->data.process.program_text))));
}
