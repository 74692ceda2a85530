/*
 * Events as the timeline stores them. Each is written as its difference from what the chunk so
 * far predicts, so a call in a loop takes about four bytes and any chunk decodes on its own.
 */
#pragma once

#include "common/format/event.h"
#include "common/format/frame.h"
#include "common/format/varint.h"

#include <string.h>

enum {
    GT_CHUNK_SIZE = 64 * 1024, /* the most that a writer makes, header included */
    GT_EVENT_MAX_SIZE = 160,
    GT_PREDICTIONS = 512,
};

/* An event's first byte: its kind, and which of the predictions missed. */
enum {
    GT_HEAD_KIND = 0x0f,
    GT_HEAD_PATH = 0x10,
    GT_HEAD_DETAILS = 0x20,
    GT_HEAD_SERIAL = 0x40,
    GT_HEAD_THREAD = 0x80,
};

/* What was last seen with one path and kind. */
struct gt_prediction {
    struct gt_details details;
    uint32_t next_path;
};

/* Kept in step by the encoder and the decoder, and zeroed at the start of each chunk. */
struct gt_predictor {
    uint64_t last_end;
    uint32_t last_serial;
    uint16_t thread;
    uint16_t previous;
    struct gt_prediction by_path[GT_PREDICTIONS];
};

struct gt_chunk_encoder {
    uint8_t *bytes;
    uint8_t *at;
    uint64_t first_ns;
    uint64_t last_ns;
    struct gt_predictor predictor;
};

/* bytes has room for GT_CHUNK_SIZE. */
void gt_chunk_begin(struct gt_chunk_encoder *encoder, uint8_t *bytes);
/* Returns the size of the finished chunk. */
size_t gt_chunk_seal(struct gt_chunk_encoder *encoder, uint64_t owner, uint64_t sequence);
/* The chunk must have room for GT_EVENT_MAX_SIZE more bytes for each event. */
void gt_chunk_put_many(struct gt_chunk_encoder *encoder, const struct gt_event *events,
                       size_t count);

static inline size_t gt_chunk_size(const struct gt_chunk_encoder *encoder)
{
    return (size_t)(encoder->at - encoder->bytes);
}

static inline void gt_chunk_put(struct gt_chunk_encoder *encoder, const struct gt_event *event)
{
    gt_chunk_put_many(encoder, event, 1);
}

struct gt_chunk_decoder {
    struct gt_cursor cursor;
    struct gt_predictor predictor;
};

void gt_chunk_open(struct gt_chunk_decoder *decoder, const uint8_t *payload, size_t size);
/* Returns how many came: 0 at the end. It stops with cursor.overrun set at a malformed one. */
size_t gt_chunk_get_many(struct gt_chunk_decoder *decoder, struct gt_event *events, size_t most);

static inline bool gt_chunk_get(struct gt_chunk_decoder *decoder, struct gt_event *event)
{
    return gt_chunk_get_many(decoder, event, 1) == 1;
}
