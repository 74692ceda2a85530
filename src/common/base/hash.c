#include "common/base/hash.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read in place");

static const uint64_t prime1 = UINT64_C(0x9e3779b185ebca87);
static const uint64_t prime2 = UINT64_C(0xc2b2ae3d27d4eb4f);
static const uint64_t prime3 = UINT64_C(0x165667b19e3779f9);
static const uint64_t prime4 = UINT64_C(0x85ebca77c2b2ae63);
static const uint64_t prime5 = UINT64_C(0x27d4eb2f165667c5);

static uint64_t rotate(uint64_t value, int bits)
{
    return value << bits | value >> (64 - bits);
}

static uint64_t word_at(const uint8_t *at, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, at, size);
    return word;
}

static uint64_t absorb(uint64_t lane, uint64_t word)
{
    return rotate(lane + word * prime2, 31) * prime1;
}

static uint64_t hash_stripes(const uint8_t *at, size_t stripes, uint64_t seed)
{
    uint64_t lanes[4] = { seed + prime1 + prime2, seed + prime2, seed, seed - prime1 };
    for (; stripes > 0; stripes--, at += 32)
        for (size_t i = 0; i < 4; i++)
            lanes[i] = absorb(lanes[i], word_at(at + 8 * i, 8));
    uint64_t hash =
        rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
    for (size_t i = 0; i < 4; i++)
        hash = (hash ^ absorb(0, lanes[i])) * prime1 + prime4;
    return hash;
}

uint64_t gt_hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    const uint8_t *data = bytes;
    uint64_t hash = (size >= 32 ? hash_stripes(data, size / 32, seed) : seed + prime5) + size;
    size_t at = size / 32 * 32;

    for (; size - at >= 8; at += 8)
        hash = rotate(hash ^ absorb(0, word_at(data + at, 8)), 27) * prime1 + prime4;
    for (; size - at >= 4; at += 4)
        hash = rotate(hash ^ word_at(data + at, 4) * prime1, 23) * prime2 + prime3;
    for (; at < size; at++)
        hash = rotate(hash ^ data[at] * prime5, 11) * prime1;
    hash = (hash ^ hash >> 33) * prime2;
    hash = (hash ^ hash >> 29) * prime3;
    return hash ^ hash >> 32;
}

uint64_t gt_hash_text(const char *text, uint64_t seed)
{
    return gt_hash_bytes(text, strlen(text), seed);
}
