/* LEB128 numbers: seven bits a byte, low bits first. */
#pragma once

#include "common/base/vec.h"

#include <string.h>

enum {
    GT_VARINT_MAX = 10
};

static inline uint8_t *gt_put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline bool gt_append_varint(gt_bytes *bytes, uint64_t value)
{
    uint8_t encoded[GT_VARINT_MAX];
    return gt_vec_append(bytes, encoded, (size_t)(gt_put_varint(encoded, value) - encoded));
}

/* A string is its length, then its bytes. */
static inline bool gt_append_string(gt_bytes *bytes, const char *text)
{
    return gt_append_varint(bytes, strlen(text)) && gt_vec_append(bytes, text, strlen(text));
}

/* Maps a wrapped difference to a number that is small on both sides of zero. */
static inline uint64_t gt_zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t gt_unzigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

/* Reading past the end yields zeros and sets overrun, so a caller checks once, afterwards. */
struct gt_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
};

GT_INLINE uint8_t gt_get_byte(struct gt_cursor *cursor)
{
    if (gt_likely(cursor->at < cursor->end))
        return *cursor->at++;
    cursor->overrun = true;
    return 0;
}

GT_INLINE uint64_t gt_get_varint(struct gt_cursor *cursor)
{
    if (gt_likely(cursor->at < cursor->end && *cursor->at < 0x80))
        return *cursor->at++;
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = gt_get_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
}

/* Steps over size bytes and returns a cursor on them. */
static inline struct gt_cursor gt_get_span(struct gt_cursor *cursor, uint64_t size)
{
    if (size > (uint64_t)(cursor->end - cursor->at)) {
        cursor->overrun = true;
        size = 0;
    }
    cursor->at += size;
    return (struct gt_cursor){ cursor->at - size, cursor->at, cursor->overrun };
}

/* Returns a copy to free, or NULL when memory runs out. */
static inline char *gt_get_string(struct gt_cursor *cursor)
{
    struct gt_cursor span = gt_get_span(cursor, gt_get_varint(cursor));
    return strndup((const char *)span.at, (size_t)(span.end - span.at));
}
