#include "preload/record/timeline.h"

#include "preload/record/writer.h"

struct gt_timeline gt_timeline;

static uint8_t chunk_bytes[GT_CHUNK_SIZE];
static _Atomic uint64_t cap;
static uint64_t file_owner;
static uint64_t bytes_made;
static uint64_t chunks_made;
static enum gt_timeline_end end;

static void stop(enum gt_timeline_end why)
{
    end = why;
    gt_timeline.is_kept = false;
}

void gt_timeline_start(bool is_kept, uint64_t owner)
{
    file_owner = owner;
    gt_timeline.is_kept = true;
    if (!is_kept)
        stop(GT_TIMELINE_NOT_KEPT);
}

void gt_timeline_set_cap(uint64_t bytes)
{
    cap = bytes;
}

void gt_timeline_end_chunk(void)
{
    if (!gt_timeline.last_room)
        return;
    gt_timeline.last_room = NULL;
    size_t size = gt_chunk_seal(&gt_timeline.chunk, file_owner, ++chunks_made);
    bytes_made += size;
    gt_writer_add_chunk(chunk_bytes, size);
}

bool gt_timeline_begin_chunk(void)
{
    gt_timeline_end_chunk();
    uint64_t room = gt_min(gt_excess(cap, bytes_made), GT_CHUNK_SIZE);
    if (gt_writer_timeline_failed())
        stop(GT_TIMELINE_DISK_FAILED);
    else if (room < GT_KIB)
        stop(GT_TIMELINE_CAPPED);
    if (!gt_timeline.is_kept)
        return false;
    gt_chunk_begin(&gt_timeline.chunk, chunk_bytes);
    gt_timeline.last_room = chunk_bytes + room - GT_EVENT_MAX_SIZE;
    return true;
}

void gt_timeline_describe(struct gt_process *process)
{
    process->timeline_end = end;
    process->timeline_chunks = chunks_made;
    process->timeline_stop_ns = end == GT_TIMELINE_CAPPED ? gt_timeline.chunk.last_ns : 0;
    gt_writer_describe(process);
}
