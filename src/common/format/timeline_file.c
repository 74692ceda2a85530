#include "common/format/timeline_file.h"

#include "common/base/files.h"

#include <unistd.h>

/* Leaves later releases room for larger chunks. */
static const size_t largest_chunk = GT_MIB;

void gt_timeline_open(struct gt_timeline_reader *reader, const char *path, uint64_t owner)
{
    *reader = (struct gt_timeline_reader){ .path = path, .owner = owner };
}

static enum gt_frame_status load_frame(struct gt_timeline_reader *reader, struct gt_frame *frame)
{
    uint8_t *bytes = reader->buffer.items;
    size_t size = gt_read_at(reader->fd, bytes, sizeof *frame, reader->offset);
    enum gt_frame_status status = gt_frame_open(bytes, size, frame);
    if (status != GT_FRAME_CUT || size < sizeof *frame)
        return status;
    if (frame->size > largest_chunk || !gt_vec_reserve(&reader->buffer, size + frame->size))
        return GT_FRAME_DAMAGED;
    bytes = reader->buffer.items;
    size += gt_read_at(reader->fd, bytes + size, frame->size, reader->offset + size);
    return gt_frame_open(bytes, size, frame);
}

/* Moves to the next place that starts like a frame. Returns false if there is none. */
static bool find_next_frame(struct gt_timeline_reader *reader)
{
    const size_t magic_size = sizeof GT_FRAME_MAGIC - 1;
    uint8_t *bytes = reader->buffer.items;
    for (reader->offset++;; reader->offset += GT_CHUNK_SIZE - magic_size) {
        /* A hole of any length is passed in one step. */
        off_t data = lseek(reader->fd, (off_t)reader->offset, SEEK_DATA);
        reader->offset = data < 0 ? gt_max(reader->offset, reader->file_size) : (uint64_t)data;
        size_t size = gt_read_at(reader->fd, bytes, GT_CHUNK_SIZE, reader->offset);
        const uint8_t *found = memmem(bytes, size, GT_FRAME_MAGIC, magic_size);
        if (found || size < GT_CHUNK_SIZE) {
            reader->offset += found ? (size_t)(found - bytes) : size;
            return found != NULL;
        }
    }
}

static bool find_chunk(struct gt_timeline_reader *reader)
{
    while (reader->offset < reader->file_size) {
        struct gt_frame frame;
        enum gt_frame_status status = load_frame(reader, &frame);
        if (status != GT_FRAME_SOUND) {
            reader->damaged |= find_next_frame(reader) || status != GT_FRAME_CUT;
            continue;
        }
        reader->offset += sizeof frame + frame.size;
        if (frame.type != GT_FRAME_EVENTS)
            continue;
        if (frame.owner != reader->owner || frame.sequence <= reader->sequence) {
            reader->damaged = true;
            continue;
        }
        reader->sequence = frame.sequence;
        gt_chunk_open(&reader->decoder, reader->buffer.items + sizeof frame, frame.size);
        return true;
    }
    return false;
}

bool gt_timeline_next_chunk(struct gt_timeline_reader *reader)
{
    if (!gt_vec_reserve(&reader->buffer, (size_t)GT_CHUNK_SIZE))
        return false;
    reader->fd = gt_open_regular(reader->path, &reader->file_size);
    if (reader->fd < 0)
        return false;
    bool found = find_chunk(reader);
    close(reader->fd);
    return found;
}

size_t gt_timeline_read(struct gt_timeline_reader *reader, struct gt_event *events, size_t most)
{
    size_t count;
    while ((count = gt_chunk_get_many(&reader->decoder, events, most)) == 0) {
        reader->damaged |= reader->decoder.cursor.overrun;
        reader->decoder.cursor = (struct gt_cursor){ 0 };
        if (!gt_timeline_next_chunk(reader))
            break;
    }
    return count;
}

void gt_timeline_close(struct gt_timeline_reader *reader)
{
    gt_vec_release(&reader->buffer);
}
