/*
 * Reads a rank's timeline file, a sequence of framed chunks, in recorded order and in fixed
 * memory. It steps over damage to the next sound chunk.
 */
#pragma once

#include "common/base/vec.h"
#include "common/format/chunk.h"

#define GT_TIMELINE_SUFFIX ".timeline"

struct gt_timeline_reader {
    const char *path; /* opened for each chunk, so that thousands of ranks can be read at once */
    int fd;
    uint64_t file_size;
    uint64_t offset;
    uint64_t owner;
    uint64_t sequence; /* of the chunk being read */
    bool damaged;      /* something other than a torn last chunk was skipped */
    gt_bytes buffer;
    struct gt_chunk_decoder decoder;
};

/* owner is the rank's origin_real_ns. A file that cannot be read has no chunks. */
void gt_timeline_open(struct gt_timeline_reader *reader, const char *path, uint64_t owner);
/* Skips what is left of the current chunk. Returns false at the end of the file. */
bool gt_timeline_next_chunk(struct gt_timeline_reader *reader);
/* Gives events of one chunk, or 0 at the end of the file. Their paths have not been checked. */
size_t gt_timeline_read(struct gt_timeline_reader *reader, struct gt_event *events, size_t most);
void gt_timeline_close(struct gt_timeline_reader *reader);

static inline bool gt_timeline_next(struct gt_timeline_reader *reader, struct gt_event *event)
{
    return gt_timeline_read(reader, event, 1) == 1;
}
