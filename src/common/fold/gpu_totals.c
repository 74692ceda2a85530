#include "common/fold/gpu_totals.h"

#include "common/base/hash.h"

/* Past this, new rows are no longer told apart by shape. */
static const size_t max_shaped_rows = 1 << 13;

/* The row's number, from 1, or 0 if there is no room for it. */
static size_t work_row(struct gt_gpu_rows *rows, struct gt_totals *totals,
                       struct gt_work_totals row)
{
    uint64_t key = gt_hash_bytes(&row, offsetof(struct gt_work_totals, calls), 0);
    size_t number = gt_map_get(&rows->work, key);
    if (gt_unlikely(!number)) {
        if (totals->work.count >= (row.grid ? max_shaped_rows : GT_MAX_ROWS) ||
            !gt_vec_add(&totals->work, row))
            return 0;
        gt_map_set(&rows->work, key, number = totals->work.count);
    }
    return number;
}

void gt_sum_work(struct gt_gpu_rows *rows, struct gt_totals *totals, const struct gt_event *event,
                 bool is_kernel)
{
    const struct gt_details *details = &event->details;
    if (!details->count && event->start == event->end)
        return;
    struct gt_work_totals plain = { .path = event->path, .device = (uint32_t)details->peer };
    struct gt_work_totals shaped = { .path = plain.path,
                                     .device = plain.device,
                                     .grid = details->received,
                                     .block = (uint32_t)details->tag,
                                     .registers = details->size_class,
                                     .shared_bytes = details->sent };
    size_t number = is_kernel && shaped.grid ? work_row(rows, totals, shaped) : 0;
    if (!number)
        number = work_row(rows, totals, plain);
    if (number) {
        struct gt_work_totals *row = &totals->work.items[number - 1];
        row->calls += details->count;
        row->elapsed_ns += event->end - event->start;
    }
}

void gt_sum_remark(struct gt_gpu_rows *rows, struct gt_totals *totals, const struct gt_event *event)
{
    const struct gt_details *details = &event->details;
    struct gt_remark_totals first = { .path = event->path,
                                      .remark = (uint32_t)details->tag,
                                      .code = (uint32_t)details->peer,
                                      .first_ns = event->start };
    uint64_t key = gt_hash_pair(first.path << 32 | first.remark, first.code);
    size_t number = gt_map_get(&rows->remarks, key);
    if (!number) {
        if (!details->count || totals->remarks.count == GT_MAX_ROWS ||
            !gt_vec_add(&totals->remarks, first))
            return;
        gt_map_set(&rows->remarks, key, number = totals->remarks.count);
    }
    struct gt_remark_totals *row = &totals->remarks.items[number - 1];
    row->count += details->count;
    row->bytes += details->sent;
    row->elapsed_ns += event->end - event->start;
}

void gt_gpu_rows_release(struct gt_gpu_rows *rows)
{
    gt_map_release(&rows->work);
    gt_map_release(&rows->remarks);
}
