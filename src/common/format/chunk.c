#include "common/format/chunk.h"

/* The details, in their stored order. */
#define EACH_FIELD(F)                                                                              \
    F(0, sent)                                                                                     \
    F(1, received) F(2, count) F(3, group) F(4, peer) F(5, tag) F(6, flags) F(7, size_class)

static struct gt_prediction *prediction_for(struct gt_predictor *predictor, uint32_t path,
                                            uint8_t kind)
{
    return &predictor->by_path[(path + kind * 97U) % GT_PREDICTIONS];
}

GT_INLINE uint64_t word_at(const struct gt_details *details, size_t offset)
{
    uint64_t word;
    memcpy(&word, (const char *)details + offset, sizeof word);
    return word;
}

/* Unlike memcmp, it has one branch. The last word overlaps the one before. */
GT_INLINE bool is_same(const struct gt_details *a, const struct gt_details *b)
{
    uint64_t differences = word_at(a, sizeof *a - 8) ^ word_at(b, sizeof *b - 8);
#pragma GCC unroll 4
    for (size_t offset = 0; offset + 8 <= sizeof *a; offset += 8)
        differences |= word_at(a, offset) ^ word_at(b, offset);
    return differences == 0;
}

/* A byte with a bit for each field that changed, then by how much each did. */
static uint8_t *put_details(uint8_t *at, const struct gt_details *details,
                            struct gt_details *predicted)
{
    uint8_t *first = at++;
    unsigned changed = 0;
#define PUT(bit, field)                                                                            \
    if (details->field != predicted->field) {                                                      \
        changed |= 1U << (bit);                                                                    \
        at = gt_put_varint(at, gt_zigzag((uint64_t)details->field - (uint64_t)predicted->field));  \
    }
    EACH_FIELD(PUT)
    *first = (uint8_t)changed;
    *predicted = *details;
    return at;
}

/*
 * Changes both, because to copy one from the other just after its fields were stored would stall.
 */
GT_INLINE void get_details(struct gt_cursor *cursor, struct gt_details *predicted,
                           struct gt_details *details)
{
    unsigned changed = gt_get_byte(cursor);
#define GET(bit, field)                                                                            \
    if (changed & 1U << (bit))                                                                     \
        details->field = predicted->field =                                                        \
            (__typeof__(predicted->field))((uint64_t)predicted->field +                            \
                                           gt_unzigzag(gt_get_varint(cursor)));
    EACH_FIELD(GET)
}

/* Writes the head byte and whatever was not foreseen. */
__attribute__((noinline)) static uint8_t *put_surprises(uint8_t *at, const struct gt_event *event,
                                                        struct gt_predictor *predictor,
                                                        struct gt_prediction *previous)
{
    struct gt_details *predicted = &prediction_for(predictor, event->path, event->kind)->details;
    uint8_t *first = at++;
    uint8_t head = event->kind;
    if (event->thread != predictor->thread) {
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
    if (!is_same(&event->details, predicted)) {
        head |= GT_HEAD_DETAILS;
        at = put_details(at, &event->details, predicted);
    }
    *first = head;
    return at;
}

/* The cost of an event matters most where events come fastest, and their times are shortest. */
GT_INLINE uint8_t *put_times(uint8_t *at, uint64_t gap, uint64_t duration)
{
    if (gt_unlikely((gap | duration) >= 0x80))
        return gt_put_varint(gt_put_varint(at, gap), duration);
    at[0] = (uint8_t)gap;
    at[1] = (uint8_t)duration;
    return at + 2;
}

/* A stored byte could be part of anything, so what changes with each event is kept in locals. */
void gt_chunk_put_many(struct gt_chunk_encoder *encoder, const struct gt_event *events,
                       size_t count)
{
    struct gt_predictor *predictor = &encoder->predictor;
    struct gt_prediction *previous = &predictor->by_path[predictor->previous];
    uint64_t last_end = predictor->last_end;
    uint64_t last_ns = encoder->last_ns;
    uint8_t *at = encoder->at;
    for (const struct gt_event *event = events; event < events + count; event++) {
        struct gt_prediction *own = prediction_for(predictor, event->path, event->kind);
        *at = event->kind;
        if (gt_unlikely(event->serial) || gt_unlikely(event->path != previous->next_path) ||
            gt_unlikely(event->thread != predictor->thread) ||
            gt_unlikely(!is_same(&event->details, &own->details)))
            at = put_surprises(at, event, predictor, previous);
        else
            at++;
        uint64_t start = event->start;
        uint64_t gap = gt_zigzag(start - last_end);
        last_end = event->end;
        if (gt_unlikely(start < encoder->first_ns))
            encoder->first_ns = start;
        last_ns = gt_max(last_ns, last_end);
        at = put_times(at, gap, last_end - start);
        previous = own;
    }
    encoder->at = at;
    encoder->last_ns = last_ns;
    predictor->last_end = last_end;
    predictor->previous = (uint16_t)(previous - predictor->by_path);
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

size_t gt_chunk_get_many(struct gt_chunk_decoder *decoder, struct gt_event *events, size_t most)
{
    struct gt_cursor cursor = decoder->cursor;
    struct gt_predictor *predictor = &decoder->predictor;
    struct gt_prediction *previous = &predictor->by_path[predictor->previous];
    struct gt_event *event = events;
    for (; event < events + most && cursor.at != cursor.end; event++) {
        uint8_t head = gt_get_byte(&cursor);
        if (gt_unlikely(head & GT_HEAD_THREAD))
            predictor->thread = (uint16_t)gt_get_varint(&cursor);
        if (head & GT_HEAD_PATH)
            previous->next_path = (uint32_t)gt_get_varint(&cursor);
        event->serial = 0;
        if (head & GT_HEAD_SERIAL)
            event->serial = predictor->last_serial += (uint32_t)gt_unzigzag(gt_get_varint(&cursor));
        event->kind = head & GT_HEAD_KIND;
        event->thread = predictor->thread;
        event->path = previous->next_path;

        previous = prediction_for(predictor, event->path, event->kind);
        event->details = previous->details;
        if (head & GT_HEAD_DETAILS)
            get_details(&cursor, &previous->details, &event->details);
        uint64_t start = predictor->last_end + gt_unzigzag(gt_get_varint(&cursor));
        predictor->last_end = event->end = start + gt_get_varint(&cursor);
        event->start = start;
        cursor.overrun |= event->end < start;
        if (gt_unlikely(cursor.overrun))
            break;
    }
    decoder->cursor = cursor;
    predictor->previous = (uint16_t)(previous - predictor->by_path);
    return (size_t)(event - events);
}
