/* Strings and error messages. */
#pragma once

#include "common/base/macros.h"

/* Says what went wrong and the way out. Only the outermost caller prints it. */
struct gt_error {
    char message[1024];
};

/* Fills error and returns false. */
GT_PRINTF(2) bool gt_fail(struct gt_error *error, const char *format, ...);

/* snprintf that returns whether all of it fitted. */
GT_PRINTF(3) bool gt_format(char *text, size_t size, const char *format, ...);

bool gt_same(const char *a, const char *b);
bool gt_starts_with(const char *text, const char *prefix);
bool gt_ends_with(const char *text, const char *suffix);

/* Whether text equals one of the space-separated patterns. A pattern may end in '*'. */
bool gt_matches(const char *text, const char *patterns);

const char *gt_base_name(const char *path);

/*
 * Reads a decimal number such as "1.5", multiplied by scale, in any locale. Returns what follows
 * it, or NULL if there is no number or it is too large.
 */
const char *gt_parse_scaled(const char *text, uint64_t scale, uint64_t *value);
/* Accepts digits and nothing else. text may be NULL. */
bool gt_parse_count(const char *text, uint64_t *value);
