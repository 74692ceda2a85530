/* The checksummed header before each chunk of a timeline, slot of totals, and file of symbols. */
#pragma once

#include "common/base/macros.h"

/* Raised only when an older reader would misread; new fields and types do not raise it. */
enum {
    GT_FORMAT_VERSION = 1
};

enum gt_frame_type {
    GT_FRAME_SNAPSHOT = 1,
    GT_FRAME_EVENTS = 2,
    GT_FRAME_SYMBOLS = 3,
};

/* Little-endian. The first three fields keep their place in every version. */
struct gt_frame {
    char magic[8];
    uint64_t checksum; /* XXH64 of all that follows it, payload included */
    uint16_t version;
    uint16_t type;
    uint32_t size;     /* of the payload */
    uint64_t owner;    /* the rank's origin_real_ns, which ties its two files together */
    uint64_t sequence; /* from 1; a missing number is a lost chunk */
    uint64_t first_ns; /* the range of time that the payload covers */
    uint64_t last_ns;
};

_Static_assert(sizeof(struct gt_frame) == 56, "the header has no padding");

enum gt_frame_status {
    GT_FRAME_SOUND,
    GT_FRAME_DAMAGED,
    GT_FRAME_CUT,
    GT_FRAME_NEWER,
};

#define GT_FRAME_MAGIC "gputrace"

/* bytes holds room for the header, then the payload. Fills in magic, checksum, version, size. */
void gt_frame_seal(struct gt_frame frame, uint8_t *bytes, size_t size);
/* Checks the frame that starts at bytes, and copies its header out. */
enum gt_frame_status gt_frame_open(const uint8_t *bytes, size_t available, struct gt_frame *frame);
/* How much of a file to read for the frame at offset: just a header, if it claims over limit. */
size_t gt_frame_size_at(int fd, uint64_t offset, size_t limit);
