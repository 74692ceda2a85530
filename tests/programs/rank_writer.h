/* Writes the files of a rank that never ran, with the real encoder and fold. */
#pragma once

#include "common/fold/fold.h"
#include "common/format/chunk.h"

struct rank_writer {
    struct gt_snapshot snapshot; /* the caller fills in the process, before the first event */
    struct gt_fold fold;
    struct gt_chunk_encoder chunk;
    gt_bytes timeline;
    uint8_t chunk_bytes[GT_CHUNK_SIZE];
};

void rank_writer_begin(struct rank_writer *writer);
/* These two return the new id. */
uint32_t rank_writer_text(struct rank_writer *writer, const char *text);
uint32_t rank_writer_path(struct rank_writer *writer, struct gt_path path);
void rank_writer_event(struct rank_writer *writer, const struct gt_event *event);
/* Writes STEM.totals and STEM.timeline, and frees everything. On failure errno says why. */
bool rank_writer_finish(struct rank_writer *writer, const char *stem);
