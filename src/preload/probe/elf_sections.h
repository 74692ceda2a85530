/* The sections of a program or library on disk. */
#pragma once

#include "common/base/vec.h"

struct gt_section {
    int fd;
    const char *name;
    uint64_t offset;
    uint64_t size;
};

/* Visits each section until one returns true. Returns whether one did. */
bool gt_find_section(const char *path,
                     bool (*visit)(const struct gt_section *section, void *context), void *context);
/* Reads a section of modest size, with a zero after it. */
bool gt_read_section(const struct gt_section *section, gt_bytes *contents);
/* Whether a section of strings, one after another, has one that matches, as by gt_matches. */
bool gt_section_has_string(const struct gt_section *section, const char *patterns);
