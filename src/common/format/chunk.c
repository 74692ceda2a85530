#include "common/format/chunk.h"

enum {
    DETAIL_FIELDS = 8
};

static void to_fields(const struct gt_details *details, uint64_t fields[DETAIL_FIELDS])
{
    fields[0] = details->sent;
    fields[1] = details->received;
    fields[2] = details->count;
    fields[3] = details->group;
    fields[4] = (uint64_t)(int64_t)details->peer;
    fields[5] = (uint64_t)(int64_t)details->tag;
    fields[6] = details->flags;
    fields[7] = details->size_class;
}

static struct gt_details from_fields(const uint64_t fields[DETAIL_FIELDS])
{
    return (struct gt_details){ .sent = fields[0],
                                .received = fields[1],
                                .count = (uint32_t)fields[2],
                                .group = (uint32_t)fields[3],
                                .peer = (int32_t)fields[4],
                                .tag = (int32_t)fields[5],
                                .flags = (uint16_t)fields[6],
                                .size_class = (uint16_t)fields[7] };
}

/* A byte with a bit for each field that changed, then by how much each did. */
uint8_t *gt_chunk_put_details(uint8_t *at, const struct gt_details *details,
                              struct gt_details *predicted)
{
    uint64_t now[DETAIL_FIELDS];
    uint64_t before[DETAIL_FIELDS];
    to_fields(details, now);
    to_fields(predicted, before);
    *predicted = *details;

    uint8_t *changed = at++;
    *changed = 0;
    for (int i = 0; i < DETAIL_FIELDS; i++) {
        if (now[i] != before[i]) {
            *changed |= 1U << i;
            at = gt_put_varint(at, gt_zigzag(now[i] - before[i]));
        }
    }
    return at;
}

static void get_details(struct gt_cursor *cursor, struct gt_details *predicted)
{
    uint64_t fields[DETAIL_FIELDS];
    to_fields(predicted, fields);
    for (unsigned changed = gt_get_byte(cursor); changed; changed &= changed - 1)
        fields[__builtin_ctz(changed)] += gt_unzigzag(gt_get_varint(cursor));
    *predicted = from_fields(fields);
}

void gt_chunk_begin(struct gt_chunk_encoder *encoder, uint8_t *bytes)
{
    memset(encoder, 0, sizeof *encoder);
    encoder->bytes = bytes;
    encoder->at = bytes + sizeof(struct gt_frame);
    encoder->first_ns = UINT64_MAX;
}

size_t gt_chunk_seal(struct gt_chunk_encoder *encoder, uint64_t owner, uint64_t sequence)
{
    struct gt_frame frame = { .type = GT_FRAME_EVENTS,
                              .owner = owner,
                              .sequence = sequence,
                              .first_ns = encoder->first_ns,
                              .last_ns = encoder->last_ns };
    gt_frame_seal(frame, encoder->bytes, gt_chunk_size(encoder));
    return gt_chunk_size(encoder);
}

void gt_chunk_open(struct gt_chunk_decoder *decoder, const uint8_t *payload, size_t size)
{
    memset(decoder, 0, sizeof *decoder);
    decoder->cursor = (struct gt_cursor){ payload, payload + size, false };
}

bool gt_chunk_get(struct gt_chunk_decoder *decoder, struct gt_event *event)
{
    struct gt_cursor *cursor = &decoder->cursor;
    struct gt_predictor *predictor = &decoder->predictor;
    if (cursor->at == cursor->end)
        return false;

    struct gt_prediction *previous = &predictor->by_path[predictor->previous];
    uint8_t head = gt_get_byte(cursor);
    if (head & GT_HEAD_THREAD)
        predictor->thread = (uint16_t)gt_get_varint(cursor);
    if (head & GT_HEAD_PATH)
        previous->next_path = (uint32_t)gt_get_varint(cursor);
    if (head & GT_HEAD_SERIAL)
        predictor->last_serial += (uint32_t)gt_unzigzag(gt_get_varint(cursor));
    event->kind = head & GT_HEAD_KIND;
    event->thread = predictor->thread;
    event->path = previous->next_path;
    event->serial = head & GT_HEAD_SERIAL ? predictor->last_serial : 0;

    predictor->previous = gt_prediction_index(event->path, event->kind);
    struct gt_details *predicted = &predictor->by_path[predictor->previous].details;
    if (head & GT_HEAD_DETAILS)
        get_details(cursor, predicted);
    event->details = *predicted;
    event->start = predictor->last_end + gt_unzigzag(gt_get_varint(cursor));
    event->end = predictor->last_end = event->start + gt_get_varint(cursor);
    cursor->overrun |= event->end < event->start;
    return !cursor->overrun;
}
