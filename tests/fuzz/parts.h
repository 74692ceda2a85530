/*
 * The reader's input is a byte that chooses the request, then parts, each after the separator and
 * a letter for its kind. Capitals are payloads: a Snapshot starts a rank, Chunks follow it, and N
 * is the names. Small letters are bytes of a file as they are, for the framing's sake.
 */
#pragma once

#include "common/base/macros.h"

#include <string.h>

struct part {
    uint8_t kind;
    const uint8_t *bytes;
    size_t size;
};

/* Moves on to the next part before end. Begin with an empty one at the start of the input. */
static inline bool next_part(struct part *part, const uint8_t *end)
{
    static const char separator[] = "\n--part--";
    const size_t length = sizeof separator - 1;
    const uint8_t *at = part->bytes + part->size;
    at = memmem(at, (size_t)(end - at), separator, length);
    if (!at || at + length == end)
        return false;
    part->kind = at[length];
    part->bytes = at + length + 1;
    at = memmem(part->bytes, (size_t)(end - part->bytes), separator, length);
    part->size = (size_t)((at ? at : end) - part->bytes);
    return true;
}
