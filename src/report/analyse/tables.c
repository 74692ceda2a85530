/* Sums paths into each rank's times and its tables of calls, kernels and copies. */
#include "common/base/hash.h"
#include "report/analyse/gpu.h"
#include "report/analyse/kernel_names.h"
#include "report/analyse/stages.h"

#include <string.h>

static enum gt_table table_of(const struct gt_path *path)
{
    switch (path->kind) {
    case GT_PATH_MPI_CALL:
        return GT_TABLE_MPI;
    case GT_PATH_CUDA_CALL:
        return GT_TABLE_CUDA;
    case GT_PATH_KERNEL:
        return GT_TABLE_KERNELS;
    case GT_PATH_COPY:
        if (path->detail & GT_WORK_MIGRATES)
            return GT_TABLE_MIGRATIONS;
        return path->detail & GT_WORK_OF_MPI ? GT_TABLE_MPI_COPIES : GT_TABLE_COPIES;
    case GT_PATH_MEMSET:
        return GT_TABLE_MEMSETS;
    default:
        return GT_TABLE_COUNT;
    }
}

static void add_row(gt_rows *tables, enum gt_table table, struct gt_map *places,
                    const struct gt_row *part)
{
    uint64_t key = gt_hash_pair(table, (uintptr_t)part->name);
    if (!gt_map_get(places, key)) {
        gt_vec_add(&tables[table], ((struct gt_row){ .name = part->name }));
        gt_map_set(places, key, tables[table].count);
    }
    struct gt_row *row = &tables[table].items[gt_map_get(places, key) - 1];
    row->calls += part->calls;
    row->time_ns += part->time_ns;
    row->hidden_ns += part->hidden_ns;
    row->wait_ns += part->wait_ns;
    row->bytes_sent += part->bytes_sent;
    row->bytes_received += part->bytes_received;
    row->unfinished += part->unfinished;
    row->pageable_bytes += part->pageable_bytes;
    row->device_buffers += part->device_buffers;
    row->managed_buffers += part->managed_buffers;
    if (part->shape_ns > row->shape_ns) {
        row->shape = part->shape;
        row->shape_ns = part->shape_ns;
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct gt_row *a = left;
    const struct gt_row *b = right;
    return a->time_ns != b->time_ns ? GT_COMPARE(b->time_ns, a->time_ns) : strcmp(a->name, b->name);
}

static const char *row_name(const struct gt_rank *rank, const struct gt_path *path)
{
    const char *name = gt_text_of(rank, path->name);
    return path->kind == GT_PATH_KERNEL ? gt_spell_kernel(name) : gt_string(name);
}

static void add_path(struct gt_rank *rank, size_t id, struct gt_map *places)
{
    const struct gt_path *path = gt_path_of(rank, id);
    const struct gt_path_totals *totals = &rank->data.totals.paths.items[id];
    struct gt_times times = gt_path_times(rank, id);
    gt_times_add(&rank->times, &times);
    *(path->state == GT_TRANSFER ? &rank->hidden_transfer_ns : &rank->hidden_communication_ns) +=
        totals->hidden_ns;

    enum gt_table table = table_of(path);
    if (table == GT_TABLE_COUNT || !(totals->calls || totals->elapsed_ns || totals->unfinished))
        return;
    struct gt_row row = { .name = row_name(rank, path),
                          .calls = totals->calls,
                          .time_ns = totals->elapsed_ns,
                          .hidden_ns = totals->hidden_ns,
                          .wait_ns = times.wait_ns,
                          .bytes_sent = totals->bytes_sent,
                          .bytes_received = totals->bytes_received,
                          .unfinished = totals->unfinished };
    if (path->kind == GT_PATH_COPY && (path->detail & GT_WORK_PAGEABLE))
        row.pageable_bytes = totals->bytes_sent;
    add_row(rank->tables, table, places, &row);
}

/* Adds to the path's row, if add_path has made one. */
static void add_detail(struct gt_rank *rank, size_t id, struct gt_map *places, struct gt_row detail)
{
    const struct gt_path *path = gt_path_of(rank, id);
    enum gt_table table = table_of(path);
    if (table == GT_TABLE_COUNT)
        return;
    detail.name = row_name(rank, path);
    if (gt_map_get(places, gt_hash_pair(table, (uintptr_t)detail.name)))
        add_row(rank->tables, table, places, &detail);
}

static void add_gpu_details(const struct gt_run *run, struct gt_rank *rank, struct gt_map *places)
{
    GT_EACH (work, &rank->data.totals.work)
        if (work->grid && gt_is_selected(run, rank, work->path))
            add_detail(
                rank, work->path, places,
                (struct gt_row){ .shape = gt_shape_in(work), .shape_ns = work->elapsed_ns + 1 });
    GT_EACH (row, &rank->data.totals.remarks)
        if (gt_is_selected(run, rank, row->path))
            add_detail(
                rank, row->path, places,
                (struct gt_row){
                    .device_buffers = row->remark == GT_REMARK_DEVICE_BUFFER ? row->count : 0,
                    .managed_buffers = row->remark == GT_REMARK_MANAGED_BUFFER ? row->count : 0 });
}

void gt_sum_tables(struct gt_run *run)
{
    struct gt_map places = { 0 };
    struct gt_map run_places = { 0 };
    GT_EACH (rank, &run->ranks) {
        gt_map_clear(&places);
        for (size_t id = 0; id < rank->paths.count; id++)
            if (gt_is_selected(run, rank, id))
                add_path(rank, id, &places);
        add_gpu_details(run, rank, &places);
        gt_times_add(&run->times, &rank->times);
        for (int table = 0; table < GT_TABLE_COUNT; table++) {
            gt_vec_sort(&rank->tables[table], longest_first);
            GT_EACH (row, &rank->tables[table])
                add_row(run->tables, table, &run_places, row);
        }
    }
    for (int table = 0; table < GT_TABLE_COUNT; table++)
        gt_vec_sort(&run->tables[table], longest_first);
    gt_map_release(&places);
    gt_map_release(&run_places);
}
