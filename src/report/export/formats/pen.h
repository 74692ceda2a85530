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
    char *at = pen->at + 1;
    for (uint64_t limit = 10; number >= limit && at < pen->at + 20; limit *= 10)
        at++;
    pen->at = at;
    for (; number >= 100; number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    *--at = (char)('0' + number % 10);
    if (number >= 10)
        at[-1] = (char)('0' + number / 10);
}

GT_INLINE void gt_pen_number(struct gt_pen *pen, const char *before, uint64_t number)
{
    gt_pen_text(pen, before);
    gt_pen_digits(pen, number);
}
