#include "common/format/frame.h"

#include "common/base/files.h"
#include "common/base/hash.h"

#include <string.h>

static uint64_t checksum(const uint8_t *bytes, size_t size)
{
    size_t covered_from = offsetof(struct gt_frame, version);
    return gt_hash_bytes(bytes + covered_from, size - covered_from, 0);
}

void gt_frame_seal(struct gt_frame frame, uint8_t *bytes, size_t size)
{
    memcpy(frame.magic, GT_FRAME_MAGIC, sizeof frame.magic);
    frame.version = GT_FORMAT_VERSION;
    frame.size = (uint32_t)(size - sizeof frame);
    memcpy(bytes, &frame, sizeof frame);
    frame.checksum = checksum(bytes, size);
    memcpy(bytes, &frame, sizeof frame);
}

enum gt_frame_status gt_frame_open(const uint8_t *bytes, size_t available, struct gt_frame *frame)
{
    if (available < sizeof *frame)
        return GT_FRAME_CUT;
    memcpy(frame, bytes, sizeof *frame);
    if (memcmp(frame->magic, GT_FRAME_MAGIC, sizeof frame->magic) != 0)
        return GT_FRAME_DAMAGED;
    if (frame->version > GT_FORMAT_VERSION)
        return GT_FRAME_NEWER;
    if (frame->size > available - sizeof *frame)
        return GT_FRAME_CUT;
    return checksum(bytes, sizeof *frame + frame->size) == frame->checksum ? GT_FRAME_SOUND
                                                                           : GT_FRAME_DAMAGED;
}

size_t gt_frame_size_at(int fd, uint64_t offset, size_t limit)
{
    struct gt_frame frame = { 0 };
    gt_read_at(fd, &frame, sizeof frame, offset);
    bool is_credible =
        memcmp(frame.magic, GT_FRAME_MAGIC, sizeof frame.magic) == 0 && frame.size <= limit;
    return sizeof frame + (is_credible ? frame.size : 0);
}
