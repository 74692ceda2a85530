#include "report/analyse/replay.h"

void gt_replay_open(struct gt_replay *replay, const struct gt_rank *rank)
{
    replay->rank = rank;
    replay->ahead_count = replay->ahead_given = 0;
    gt_timeline_open(&replay->reader, rank->timeline_path, rank->data.process.origin_real_ns);
}

static bool is_sound(const struct gt_snapshot *data, const struct gt_event *event)
{
    return event->path < data->names.paths.count && event->end < INT64_MAX;
}

size_t gt_replay_read(struct gt_replay *replay, struct gt_event *events, size_t most)
{
    const struct gt_snapshot *data = &replay->rank->data;
    size_t kept = 0;
    for (size_t count; !kept && (count = gt_timeline_read(&replay->reader, events, most)) > 0;) {
        /* A rank that is running or was killed has chunks that are newer than its totals. */
        if (replay->reader.sequence > data->process.timeline_chunks)
            break;
        while (kept < count && is_sound(data, &events[kept]))
            kept++;
        replay->reader.damaged |= kept < count;
        for (size_t next = kept; next < count; next++)
            if (is_sound(data, &events[next]))
                events[kept++] = events[next];
    }
    return kept;
}

void gt_replay_close(struct gt_replay *replay)
{
    gt_timeline_close(&replay->reader);
}
