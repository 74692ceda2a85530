#include "common/format/totals_file.h"

#include "common/base/files.h"
#include "common/format/frame.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK = 4096,
    FIRST_ALLOCATION = 16 * BLOCK,
};

/* Twice what a rank with every table full would write. */
static const size_t largest_snapshot = 32 * GT_MIB;

static uint64_t block_offset(size_t slot, size_t offset_in_slot)
{
    return (offset_in_slot / BLOCK * 2 + slot) * BLOCK;
}

static uint64_t file_size_for(size_t slot_size)
{
    return block_offset(0, slot_size + BLOCK - 1);
}

bool gt_totals_prepare(const struct gt_snapshot *snapshot, gt_bytes *bytes)
{
    struct gt_frame frame = { .type = GT_FRAME_SNAPSHOT,
                              .owner = snapshot->process.origin_real_ns,
                              .last_ns = snapshot->totals.overall.wall_ns };
    bytes->count = 0;
    return gt_vec_append(bytes, &frame, sizeof frame) && gt_snapshot_encode(snapshot, bytes);
}

/*
 * Takes disk space ahead of need, so that the totals still fit when the disk fills. It writes
 * zeros, because NFS and Lustre may lack fallocate.
 */
static void allocate(struct gt_totals_writer *writer, int fd, uint64_t needed)
{
    static const uint8_t zeros[BLOCK];
    if (writer->allocated >= needed + needed / 2)
        return;
    uint64_t wanted = gt_min(gt_max(FIRST_ALLOCATION, 2 * needed), writer->size_limit);
    while (writer->allocated + BLOCK <= wanted && gt_write_at(fd, zeros, BLOCK, writer->allocated))
        writer->allocated += BLOCK;
}

bool gt_totals_reserve(struct gt_totals_writer *writer, int fd, size_t size)
{
    errno = EFBIG;
    allocate(writer, fd, file_size_for(size));
    return writer->allocated >= file_size_for(size);
}

static bool write_changes(int fd, size_t slot, const gt_bytes *fresh, const gt_bytes *old)
{
    for (size_t at = 0; at < fresh->count; at += BLOCK) {
        size_t size = gt_min(BLOCK, fresh->count - at);
        bool unchanged =
            at + size <= old->count && memcmp(fresh->items + at, old->items + at, size) == 0;
        if (!unchanged && !gt_write_at(fd, fresh->items + at, size, block_offset(slot, at)))
            return false;
    }
    return true;
}

bool gt_totals_write(struct gt_totals_writer *writer, int fd, gt_bytes *prepared)
{
    if (!gt_totals_reserve(writer, fd, prepared->count))
        return false;

    struct gt_frame frame;
    memcpy(&frame, prepared->items, sizeof frame);
    frame.sequence = writer->sequence + 1;
    gt_frame_seal(frame, prepared->items, prepared->count);

    /* After a failure the same slot is tried again, so the other one stays whole. */
    size_t slot = writer->sequence % 2;
    gt_bytes *old = &writer->on_disk[slot];
    bool written = write_changes(fd, slot, prepared, old);
    if (!written || !gt_vec_copy(old, prepared))
        old->count = 0;
    writer->sequence += written;
    return written;
}

void gt_totals_trim(const struct gt_totals_writer *writer, int fd)
{
    size_t longest = gt_max(writer->on_disk[0].count, writer->on_disk[1].count);
    if (writer->on_disk[0].count && writer->on_disk[1].count)
        (void)!ftruncate(fd, (off_t)file_size_for(longest));
}

struct slot {
    gt_bytes bytes;
    struct gt_frame frame;
    enum gt_frame_status status;
};

static void gather_slot(const gt_bytes *file, size_t index, struct slot *slot)
{
    for (size_t at = index * BLOCK; at < file->count; at += 2 * (size_t)BLOCK)
        gt_vec_append(&slot->bytes, file->items + at, gt_min(BLOCK, file->count - at));
    slot->status = gt_frame_open(slot->bytes.items, slot->bytes.count, &slot->frame);
}

/* Both slots get their zeros before the first write, so one that is missing was cut off. */
static bool was_never_written(const struct slot *slot)
{
    return slot->status != GT_FRAME_CUT && !slot->frame.magic[0];
}

static enum gt_totals_status decode_newest(const struct slot slots[2], struct gt_snapshot *snapshot,
                                           struct gt_error *error)
{
    bool second_wins =
        slots[1].status == GT_FRAME_SOUND &&
        (slots[0].status != GT_FRAME_SOUND || slots[1].frame.sequence > slots[0].frame.sequence);
    const struct slot *best = &slots[second_wins];
    const struct slot *other = &slots[!second_wins];

    if (best->status == GT_FRAME_NEWER)
        gt_fail(error,
                "format %u is newer than this build reads (%u); use the gputrace that "
                "recorded it",
                best->frame.version, GT_FORMAT_VERSION);
    else if (slots[0].bytes.count == 0)
        gt_fail(error, "empty");
    else if (best->status != GT_FRAME_SOUND || best->frame.type != GT_FRAME_SNAPSHOT ||
             !gt_snapshot_decode(best->bytes.items + sizeof best->frame, best->frame.size,
                                 snapshot))
        gt_fail(error, "damaged, cut short or not a gputrace file");
    else if (other->status == GT_FRAME_SOUND || snapshot->process.complete ||
             (best->frame.sequence == 1 && was_never_written(other)))
        return GT_TOTALS_READ;
    else
        return GT_TOTALS_OLDER;
    gt_snapshot_release(snapshot);
    return GT_TOTALS_UNREADABLE;
}

/* Reads no more than the headers claim, whatever the file's size. */
static bool read_slots(const char *path, gt_bytes *file)
{
    uint64_t size;
    int fd = gt_open_regular(path, &size);
    if (fd < 0)
        return false;
    size_t longest = gt_max(gt_frame_size_at(fd, 0, largest_snapshot),
                            gt_frame_size_at(fd, BLOCK, largest_snapshot));
    size = gt_min(size, file_size_for(longest));
    if (gt_vec_reserve(file, size))
        file->count = gt_read_at(fd, file->items, size, 0);
    close(fd);
    return true;
}

enum gt_totals_status gt_totals_read(const char *path, struct gt_snapshot *snapshot,
                                     struct gt_error *error)
{
    gt_bytes file = { 0 };
    struct slot slots[2] = { 0 };
    enum gt_totals_status status = GT_TOTALS_UNREADABLE;
    if (read_slots(path, &file)) {
        gather_slot(&file, 0, &slots[0]);
        gather_slot(&file, 1, &slots[1]);
        status = decode_newest(slots, snapshot, error);
    } else {
        gt_fail(error, "%s", strerror(errno));
    }
    gt_vec_release(&file);
    gt_vec_release(&slots[0].bytes);
    gt_vec_release(&slots[1].bytes);
    return status;
}
