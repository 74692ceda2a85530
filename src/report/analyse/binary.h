/* Names the addresses of one executable or library, with libdw. */
#pragma once

#include "common/format/snapshot.h"

/* One function of those that are inlined into each other at an address. Strings are gt_strings. */
struct gt_place {
    const char *function;
    const char *file; /* "" without debug information */
    uint64_t line;
    bool is_unoptimised; /* its debug information says so */
};

typedef GT_VEC(struct gt_place) gt_places;

/* A module as the rank described it. */
struct gt_binary_identity {
    const char *file;
    const char *build_id;
    uint64_t size;
    uint64_t mtime_ns;
};

struct gt_binary;

/* Returns NULL if the file is gone, or is no longer the one that ran. */
struct gt_binary *gt_binary_open(const struct gt_binary_identity *identity);
/* Appends the places at an address, outermost first: always at least one. */
void gt_binary_describe(struct gt_binary *binary, uint64_t address, gt_places *places);
void gt_binary_close(struct gt_binary *binary);
