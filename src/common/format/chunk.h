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

static inline uint16_t gt_prediction_index(uint32_t path, uint8_t kind)
{
    return (path + kind * 97U) % GT_PREDICTIONS;
}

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
uint8_t *gt_chunk_put_details(uint8_t *at, const struct gt_details *details,
                              struct gt_details *predicted);

static inline size_t gt_chunk_size(const struct gt_chunk_encoder *encoder)
{
    return (size_t)(encoder->at - encoder->bytes);
}

/* The chunk must have room for GT_EVENT_MAX_SIZE more bytes. */
GT_INLINE void gt_chunk_put(struct gt_chunk_encoder *encoder, const struct gt_event *event)
{
    struct gt_predictor *predictor = &encoder->predictor;
    struct gt_prediction *previous = &predictor->by_path[predictor->previous];
    uint16_t index = gt_prediction_index(event->path, event->kind);
    struct gt_details *predicted = &predictor->by_path[index].details;
    uint8_t head = event->kind;
    uint8_t *at = encoder->at + 1;

    if (gt_unlikely(event->thread != predictor->thread)) {
        head |= GT_HEAD_THREAD;
        at = gt_put_varint(at, predictor->thread = event->thread);
    }
    if (event->path != previous->next_path) {
        head |= GT_HEAD_PATH;
        at = gt_put_varint(at, previous->next_path = event->path);
    }
    if (event->serial) {
        head |= GT_HEAD_SERIAL;
        at = gt_put_varint(at, gt_zigzag((uint64_t)event->serial - predictor->last_serial));
        predictor->last_serial = event->serial;
    }
    if (memcmp(&event->details, predicted, sizeof *predicted) != 0) {
        head |= GT_HEAD_DETAILS;
        at = gt_chunk_put_details(at, &event->details, predicted);
    }
    /* A stored byte could be part of anything, so all else is read and written first. */
    uint8_t *first = encoder->at;
    uint64_t gap = gt_zigzag(event->start - predictor->last_end);
    uint64_t duration = event->end - event->start;
    encoder->first_ns = gt_min(encoder->first_ns, event->start);
    encoder->last_ns = gt_max(encoder->last_ns, event->end);
    predictor->last_end = event->end;
    predictor->previous = index;
    *first = head;
    encoder->at = gt_put_varint(gt_put_varint(at, gap), duration);
}

struct gt_chunk_decoder {
    struct gt_cursor cursor;
    struct gt_predictor predictor;
};

void gt_chunk_open(struct gt_chunk_decoder *decoder, const uint8_t *payload, size_t size);
/* Returns false at the end, or with cursor.overrun set if the payload is malformed. */
bool gt_chunk_get(struct gt_chunk_decoder *decoder, struct gt_event *event);
