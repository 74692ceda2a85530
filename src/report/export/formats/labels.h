/* Names and colours as other tools' files can hold them. */
#pragma once

#include "report/export/stream/stream.h"

enum {
    GT_LABEL_BYTES = 1024
};

typedef GT_VEC(const char *) gt_labels;

/* Valid UTF-8 without control codes, which become U+FFFD, and of at most GT_LABEL_BYTES. */
const char *gt_label(const char *name);

/* The span's name as make turns it, which is called once for each name. */
static inline const char *gt_label_once(gt_labels *labels, const struct gt_span *span,
                                        const char *(*make)(const char *))
{
    if (span->name_id >= labels->count)
        gt_vec_resize(labels, (size_t)span->name_id + 1);
    const char **label = &labels->items[span->name_id];
    return *label ? *label : (*label = make(span->name));
}

/* "rank 3 on node1". */
const char *gt_rank_label(const struct gt_rank *rank);
/* The terminal's colour for the span's state, or a neutral one for a phase, as 0xAARRGGBB. */
uint32_t gt_span_colour(const struct gt_span *span);

/* Nsight gives a thread's phases, MPI calls and CUDA calls a row each. */
enum {
    GT_ROWS_IN_LANE = 3
};

static inline uint32_t gt_row_of(const struct gt_span *span)
{
    return span->lane->id * GT_ROWS_IN_LANE + (span->kind == GT_SPAN_MPI) +
           2 * (span->kind == GT_SPAN_CUDA);
}

const char *gt_row_label(const struct gt_span *span);
