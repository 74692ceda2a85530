#include "report/analyse/predict/lookahead.h"

/* Twice the launches for whose records the recorder waits. */
static const size_t max_held = 1 << 17;

void gt_lookahead_open(struct gt_lookahead *ahead, const struct gt_rank *rank)
{
    gt_replay_open(&ahead->replay, rank);
    GT_EACH (row, &rank->data.totals.paths)
        ahead->has_samples |= row->samples > 0;
}

static struct gt_record *record_numbered(const struct gt_lookahead *ahead, uint32_t number)
{
    return &ahead->records.items[(uint32_t)(number - 1 - ahead->records.dropped)];
}

static void add_record(struct gt_lookahead *ahead, const struct gt_event *event)
{
    gt_vec_add(&ahead->records,
               ((struct gt_record){ event->start, event->end, event->details.sent, event->path,
                                    event->serial, event->details.peer, 0 }));
    uint32_t number = (uint32_t)(ahead->records.dropped + ahead->records.count);
    uint64_t known = gt_map_get(&ahead->launches, event->serial);
    if (known)
        record_numbered(ahead, (uint32_t)known)->next = number - (uint32_t)known;
    gt_map_set(&ahead->launches, event->serial, (known ? known >> 32 : number) << 32 | number);
}

/* Returns false if it cannot read on. */
static bool read_one(struct gt_lookahead *ahead)
{
    struct gt_event event;
    if (gt_queue_length(&ahead->records) >= max_held ||
        gt_queue_length(&ahead->samples) >= max_held)
        return false;
    ahead->has_ended = ahead->has_ended || !gt_replay_next(&ahead->replay, &event);
    if (ahead->has_ended)
        return false;
    if (event.kind == GT_EVENT_WORK && event.serial) {
        add_record(ahead, &event);
    } else if (event.kind == GT_EVENT_SAMPLE &&
               event.thread == ahead->replay.rank->data.totals.overall.lead_thread) {
        gt_vec_add(&ahead->samples,
                   ((struct gt_sample){ event.start, event.path, event.details.count }));
    }
    return true;
}

const struct gt_record *gt_records_of(struct gt_lookahead *ahead, uint32_t serial, bool is_graph)
{
    /* Nothing tells which record is a graph's last. */
    while ((is_graph || !gt_map_get(&ahead->launches, serial)) && read_one(ahead))
        continue;
    uint64_t known = gt_map_get(&ahead->launches, serial);
    return known ? record_numbered(ahead, (uint32_t)(known >> 32)) : NULL;
}

size_t gt_samples_before(struct gt_lookahead *ahead, uint64_t ns)
{
    for (size_t count = 0; ahead->has_samples; count++) {
        while (count == gt_queue_length(&ahead->samples))
            if (!read_one(ahead))
                return count;
        if (ahead->samples.items[ahead->samples.first + count].ns >= ns)
            return count;
    }
    return 0;
}

void gt_lookahead_pass(struct gt_lookahead *ahead, uint64_t ns)
{
    for (const struct gt_record *record;
         (record = gt_queue_head(&ahead->records)) && record->end_ns < ns;) {
        uint64_t known = gt_map_get(&ahead->launches, record->serial);
        gt_map_set(&ahead->launches, record->serial,
                   record->next ? known + ((uint64_t)record->next << 32) : 0);
        gt_queue_pop(&ahead->records);
    }
}

void gt_lookahead_close(struct gt_lookahead *ahead)
{
    gt_replay_close(&ahead->replay);
    gt_vec_release(&ahead->records);
    gt_vec_release(&ahead->samples);
    gt_map_release(&ahead->launches);
}
