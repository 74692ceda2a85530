#include "report/analyse/messages.h"

enum {
    SIZE_CLASSES = 66
};

static int by_ranks(const void *left, const void *right)
{
    const struct gt_pair *a = left;
    const struct gt_pair *b = right;
    return a->from != b->from ? GT_COMPARE(a->from, b->from) : GT_COMPARE(a->to, b->to);
}

gt_pairs gt_sum_pairs(const struct gt_run *run)
{
    gt_pairs pairs = { 0 };
    if (run->request->phase)
        return pairs;
    GT_EACH (rank, &run->ranks)
        GT_EACH (row, &rank->data.totals.messages)
            gt_vec_add(&pairs, ((struct gt_pair){ rank->data.process.rank, row->peer, row->count,
                                                  row->bytes }));
    gt_vec_sort(&pairs, by_ranks);

    size_t kept = 0;
    GT_EACH (pair, &pairs) {
        if (kept && by_ranks(&pairs.items[kept - 1], pair) == 0) {
            pairs.items[kept - 1].count += pair->count;
            pairs.items[kept - 1].bytes += pair->bytes;
        } else {
            pairs.items[kept++] = *pair;
        }
    }
    pairs.count = kept;
    return pairs;
}

gt_message_sizes gt_sum_message_sizes(const struct gt_run *run)
{
    struct gt_message_size all[SIZE_CLASSES] = { { .most = UINT64_MAX } };
    gt_message_sizes sizes = { 0 };
    GT_EACH (rank, &run->ranks) {
        GT_EACH (row, &rank->data.totals.messages) {
            all[row->size_class].count += row->count;
            all[row->size_class].bytes += row->bytes;
        }
    }
    for (int size_class = 0; size_class < SIZE_CLASSES && !run->request->phase; size_class++) {
        struct gt_message_size *size = &all[size_class];
        if (size_class >= 2) {
            size->least = UINT64_C(1) << (size_class - 2);
            size->most = 2 * size->least - 1;
        }
        if (size->count)
            gt_vec_add(&sizes, *size);
    }
    return sizes;
}
