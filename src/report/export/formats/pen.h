/* Writes millions of short lines. printf would take several times as long as all else. */
#pragma once

#include "report/export/stream/stream.h"

#include <stdio.h>
#include <string.h>

enum {
    GT_PEN_BYTES = 1 << 16,
    GT_PEN_LINE = 1 << 13, /* the most that one line may take */
};

struct gt_pen {
    FILE *stream;
    char *at;
    char bytes[GT_PEN_BYTES];
};

static inline void gt_pen_start(struct gt_pen *pen, FILE *stream)
{
    pen->stream = stream;
    pen->at = pen->bytes;
}

static inline void gt_pen_flush(struct gt_pen *pen)
{
    fwrite(pen->bytes, 1, (size_t)(pen->at - pen->bytes), pen->stream);
    pen->at = pen->bytes;
}

GT_INLINE void gt_pen_text(struct gt_pen *pen, const char *text)
{
    pen->at = mempcpy(pen->at, text, strlen(text));
}

GT_INLINE void gt_pen_end_line(struct gt_pen *pen)
{
    *pen->at++ = '\n';
    if (pen->at > pen->bytes + GT_PEN_BYTES - GT_PEN_LINE)
        gt_pen_flush(pen);
}

static inline void gt_pen_digits(struct gt_pen *pen, uint64_t number)
{
    char digits[40];
    char *first = digits + 20;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    memcpy(pen->at, first, 20);
    pen->at += digits + 20 - first;
}

GT_INLINE void gt_pen_number(struct gt_pen *pen, const char *before, uint64_t number)
{
    gt_pen_text(pen, before);
    gt_pen_digits(pen, number);
}
