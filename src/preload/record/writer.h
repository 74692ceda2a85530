/*
 * The only thread that touches the rank's files. Nothing here waits for the disk
 * without a limit: when the disk stalls, chunks are dropped and newer totals replace older ones.
 */
#pragma once

#include "common/base/text.h"
#include "common/format/snapshot.h"

/* Starts the thread, which creates the rank's files. A disk that is slow to is not waited for. */
bool gt_writer_start(const char *folder, uint64_t rank, bool with_timeline, struct gt_error *error);

/* Copies the chunk, or drops it if too many are waiting. */
void gt_writer_add_chunk(const uint8_t *bytes, size_t size);
/* Takes totals from gt_totals_prepare, and leaves a spare buffer. serial only grows. */
void gt_writer_set_totals(gt_bytes *prepared, uint32_t serial, bool is_final);
/*
 * Waits until totals with at least this serial, and the chunks before them, have been dealt with.
 */
bool gt_writer_await(uint32_t serial, uint64_t timeout_ns);

bool gt_writer_timeline_failed(void);
/* Adds what the disk has cost the timeline. */
void gt_writer_describe(struct gt_process *process);
