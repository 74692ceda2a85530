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
