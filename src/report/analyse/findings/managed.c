/* Managed memory that moves back and forth, and buffers that MPI handles slowly. */
#include "common/base/hash.h"
#include "report/analyse/findings/rules.h"
#include "report/analyse/gpu.h"

/* A thread sleeps through part of its fault, which takes several times as long as the copying. */
enum {
    MAX_SLEEP_PER_MIGRATION = 10
};

/* The line, or without debug information the instruction. */
static uint64_t statement_of(const struct gt_rank *rank, size_t id)
{
    const struct gt_place *place = &rank->paths.items[id].place;
    const struct gt_path *frame = gt_path_of(rank, id);
    return place->line ? gt_hash_pair((uintptr_t)place->function, place->line)
                       : gt_hash_pair(frame->name, frame->detail);
}

/* A sample that falls due during a page fault is taken at that instruction, or just after. */
static void claim_faults(struct gt_run *run, struct gt_finding *finding, const struct gt_rank *rank)
{
    struct gt_map faulting = { 0 };
    GT_EACH (row, &rank->data.totals.remarks)
        if (row->remark == GT_REMARK_HOST_FAULTS && row->path)
            gt_map_set(&faulting, statement_of(rank, row->path), true);
    for (size_t id = 0; id < rank->paths.count; id++) {
        const struct gt_path *path = gt_path_of(rank, id);
        const struct gt_path_totals *row = &rank->data.totals.paths.items[id];
        bool is_faulting =
            path->kind == GT_PATH_FRAME && gt_map_get(&faulting, statement_of(rank, id));
        gt_claim(run, finding, rank, id,
                 is_faulting
                     ? UINT64_MAX
                     : gt_max(row->faulting_ns, row->migration_ns) +
                           gt_min(row->blocked_ns, row->migration_ns * MAX_SLEEP_PER_MIGRATION));
    }
    gt_map_release(&faulting);
}

static void find_migrations(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    uint64_t gpu_faults = 0;
    uint64_t host_faults = 0;
    uint64_t bytes = 0;
    GT_EACH (rank, &run->ranks) {
        if (gt_sum_remarks(rank, GT_REMARK_MANAGED_MEMORY).count ||
            rank->tables[GT_TABLE_MIGRATIONS].count)
            claim_faults(run, &finding, rank);
        gpu_faults += gt_sum_remarks(rank, GT_REMARK_GPU_FAULTS).count;
        host_faults += gt_sum_remarks(rank, GT_REMARK_HOST_FAULTS).count;
    }
    GT_EACH (row, &run->tables[GT_TABLE_MIGRATIONS])
        bytes += row->bytes_sent;
    const struct gt_blame *costliest = gt_place_at_costliest(run, &finding);
    if (!costliest)
        return;
    const struct gt_rank *rank = &run->ranks.items[costliest->rank];
    const char *region = gt_directive(rank, costliest->path, "data");
    finding.text = gt_stringf(
        "Managed memory moves %s by %s on the GPU and %s on the host%s.",
        gt_size(bytes / run->ranks.count), gt_counted(gpu_faults / run->ranks.count, "page fault"),
        gt_grouped(host_faults / run->ranks.count), gt_at(run, rank, costliest->path));
    finding.advice =
        gt_stringf("Leave it to the GPU inside the loop, or move it in one piece with %s.",
                   region ? region : "cudaMemPrefetchAsync");
    gt_add_finding(run, &finding);
}

static void find_slow_buffers(struct gt_run *run, enum gt_remark remark, const char *kind)
{
    struct gt_finding finding = { 0 };
    uint64_t buffers = 0;
    GT_EACH (rank, &run->ranks) {
        GT_EACH (row, &rank->data.totals.remarks) {
            if (row->remark == remark && gt_is_selected(run, rank, row->path)) {
                buffers += row->count;
                gt_claim(run, &finding, rank, row->path, UINT64_MAX);
            }
        }
    }
    const struct gt_blame *costliest = gt_place_at_costliest(run, &finding);
    if (!costliest)
        return;
    const struct gt_rank *rank = &run->ranks.items[costliest->rank];
    finding.text =
        gt_stringf("%s%s is given %s, which MPI moves piece by piece.",
                   gt_text_of(rank, gt_path_of(rank, costliest->path)->name),
                   gt_at(run, rank, costliest->path), gt_counted(buffers / run->ranks.count, kind));
    finding.advice = "Pack each message into plain, contiguous device memory with a kernel.";
    gt_add_finding(run, &finding);
}

void gt_find_managed_memory(struct gt_run *run)
{
    find_migrations(run);
    find_slow_buffers(run, GT_REMARK_MANAGED_BUFFER, "managed buffer");
    find_slow_buffers(run, GT_REMARK_STRIDED_BUFFER, "strided device buffer");
}
