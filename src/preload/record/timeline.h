/* Builds the timeline's chunks, up to its size cap. Used under the drain's lock. */
#pragma once

#include "common/format/chunk.h"
#include "common/format/snapshot.h"

#include <stdatomic.h>

struct gt_timeline {
    struct gt_chunk_encoder chunk;
    const uint8_t *last_room; /* the last place at which any event fits; NULL between chunks */
    bool is_kept;
};

extern struct gt_timeline gt_timeline;

void gt_timeline_start(bool is_kept, uint64_t owner);
/* From any thread. The cap depends on the size of the job, which MPI may tell only later. */
void gt_timeline_set_cap(uint64_t bytes);

/* Ends the current chunk and begins another. Returns false once the timeline has stopped. */
bool gt_timeline_begin_chunk(void);
void gt_timeline_end_chunk(void);
void gt_timeline_describe(struct gt_process *process);

/* How many events are sure to fit in a chunk that has room. */
GT_INLINE size_t gt_timeline_room(void)
{
    return (size_t)(gt_timeline.last_room - gt_timeline.chunk.at) / GT_EVENT_MAX_SIZE + 1;
}

GT_INLINE bool gt_timeline_has_room(void)
{
    return (uintptr_t)gt_timeline.chunk.at < (uintptr_t)gt_timeline.last_room;
}
