#include "common/fold/traffic.h"

/* Past this, new rows are no longer told apart by size or communicator. */
static const size_t max_detailed_rows = 1 << 14;

/* Rows are numbered from 1; 0 means that there is no room. */
static size_t message_row(struct gt_traffic *traffic, struct gt_totals *totals,
                          struct gt_message_totals row)
{
    uint64_t key = row.peer << 8 | row.size_class;
    size_t number = gt_map_get(&traffic->messages, key);
    if (gt_likely(number))
        return number;
    if (row.size_class && totals->messages.count >= max_detailed_rows)
        return 0;
    if (totals->messages.count == GT_MAX_ROWS || !gt_vec_add(&totals->messages, row))
        return 0;
    gt_map_set(&traffic->messages, key, totals->messages.count);
    return totals->messages.count;
}

void gt_traffic_add_message(struct gt_traffic *traffic, struct gt_totals *totals,
                            const struct gt_event *event)
{
    const struct gt_details *details = &event->details;
    if (details->peer < 0 || details->peer >= GT_MAX_RANKS)
        return;
    struct gt_message_totals key = { .peer = (uint64_t)details->peer,
                                     .size_class = gt_size_class(details->sent) };
    size_t number = message_row(traffic, totals, key);
    if (!number)
        number = message_row(traffic, totals, (struct gt_message_totals){ .peer = key.peer });
    if (number) {
        struct gt_message_totals *row = &totals->messages.items[number - 1];
        row->count++;
        row->bytes += details->sent;
    }
}

static size_t wait_row(struct gt_traffic *traffic, struct gt_totals *totals,
                       struct gt_wait_totals row)
{
    uint64_t key = row.group << 32 | row.path << 8 | (row.size_class & 0xff);
    size_t number = gt_map_get(&traffic->waits, key);
    if (gt_likely(number))
        return number;
    if (row.size_class && totals->waits.count >= max_detailed_rows)
        return 0;
    row.least_ns = UINT64_MAX;
    if (!gt_vec_add(&totals->waits, row))
        return 0;
    gt_map_set(&traffic->waits, key, totals->waits.count);
    return totals->waits.count;
}

void gt_traffic_add_wait(struct gt_traffic *traffic, struct gt_totals *totals,
                         const struct gt_event *event)
{
    struct gt_wait_totals key = { .path = event->path,
                                  .group = event->details.group,
                                  .size_class = event->details.size_class };
    size_t number = wait_row(traffic, totals, key);
    if (!number)
        number = wait_row(traffic, totals, (struct gt_wait_totals){ .path = key.path });
    if (number) {
        struct gt_wait_totals *row = &totals->waits.items[number - 1];
        row->calls += event->details.count;
        row->sum_ns += event->end - event->start;
        row->least_ns = gt_min(row->least_ns, event->end - event->start);
    }
}

void gt_traffic_release(struct gt_traffic *traffic)
{
    gt_map_release(&traffic->messages);
    gt_map_release(&traffic->waits);
}
