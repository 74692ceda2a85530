/* Strings that live until the reporter exits. Equal strings are one pointer. */
#pragma once

#include "common/base/text.h"

/* Zeroed memory to free. It does not return if there is none. */
void *gt_allocate(size_t size);

const char *gt_string(const char *text);
const char *gt_substring(const char *text, size_t length);
GT_PRINTF(1) const char *gt_stringf(const char *format, ...);

/* "1 rank", "1,024 ranks". */
const char *gt_counted(uint64_t count, const char *noun);
/* "1,234,567". */
const char *gt_grouped(uint64_t number);
/* Three significant digits and a unit: "41.2 s", "610 MB". */
const char *gt_duration(uint64_t ns);
const char *gt_size(uint64_t bytes);
/* "rank 3" or "ranks 0-2,5" from ascending numbers, cut short after a few. */
const char *gt_rank_list(const uint64_t *ranks, size_t count);
