/*
 * A rank's totals file: two slots that take turns to hold its latest snapshot, so that one is
 * whole whenever the process dies. The slots' blocks alternate, which lets both grow.
 */
#pragma once

#include "common/base/text.h"
#include "common/format/snapshot.h"

#define GT_TOTALS_SUFFIX ".totals"

struct gt_totals_writer {
    uint64_t size_limit; /* the file never grows past this */
    uint64_t sequence;
    uint64_t allocated;
    gt_bytes on_disk[2];
};

/* Encodes a snapshot into bytes, ready for gt_totals_write. */
bool gt_totals_prepare(const struct gt_snapshot *snapshot, gt_bytes *bytes);
/* Takes disk space for totals of this size, and more if it can. On failure errno says why. */
bool gt_totals_reserve(struct gt_totals_writer *writer, int fd, size_t size);
/* Writes the blocks that changed to the older slot. On failure errno says why. */
bool gt_totals_write(struct gt_totals_writer *writer, int fd, gt_bytes *prepared);
/* Gives back the room that was set aside for growth. */
void gt_totals_trim(const struct gt_totals_writer *writer, int fd);

enum gt_totals_status {
    GT_TOTALS_READ,
    GT_TOTALS_OLDER, /* the other slot is torn or damaged, and may have been newer */
    GT_TOTALS_UNREADABLE,
};

/* Reads the newest sound slot into a zeroed snapshot. Fills error if there is none. */
enum gt_totals_status gt_totals_read(const char *path, struct gt_snapshot *snapshot,
                                     struct gt_error *error);
