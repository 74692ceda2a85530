/* Hashes, for checksums and for table keys. */
#pragma once

#include "common/base/macros.h"

/* XXH64. The trace format's checksums depend on it. */
uint64_t gt_hash_bytes(const void *bytes, size_t size, uint64_t seed);
uint64_t gt_hash_text(const char *text, uint64_t seed);

/* One well-spread key from two numbers. Tables take equal keys for equal things. */
static inline uint64_t gt_hash_pair(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 29)) * UINT64_C(0xc2b2ae3d27d4eb4f);
    mixed = ((mixed ^ (mixed >> 32)) + second) * UINT64_C(0x165667b19e3779f9);
    return mixed ^ (mixed >> 29);
}
