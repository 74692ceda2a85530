#include "report/export/traffic.h"

#include "report/analyse/messages.h"
#include "report/export/grid.h"
#include "report/export/overview.h"

#include <inttypes.h>

enum {
    MATRIX_RANKS = 7,
    MAX_PAIRS = 12,
};

static void print_matrix(struct gt_screen *screen, const struct gt_run *run, const gt_pairs *pairs)
{
    static const char alignments[MATRIX_RANKS + 2] = "rrrrrrrr";
    struct gt_grid grid = { .alignments = alignments + MATRIX_RANKS - run->ranks_expected };
    const char *cells[MATRIX_RANKS + 1][MATRIX_RANKS + 1];
    for (size_t row = 0; row <= MATRIX_RANKS; row++)
        for (size_t column = 0; column <= MATRIX_RANKS; column++)
            cells[row][column] = row && column ? "-"
                                 : row         ? gt_stringf("%zu", row - 1)
                                 : column      ? gt_stringf("to %zu", column - 1)
                                               : "from";
    GT_EACH (pair, pairs)
        if (pair->to < MATRIX_RANKS)
            cells[pair->from + 1][pair->to + 1] = gt_size(pair->bytes);
    gt_print_heading(screen, "Messages", "point to point, bytes from each rank to each other");
    gt_grid_add(&grid, 0, cells[0]);
    GT_EACH (rank, &run->ranks)
        gt_grid_add(&grid, 0, cells[rank->data.process.rank + 1]);
    gt_grid_print(screen, &grid, false);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct gt_pair *a = left;
    const struct gt_pair *b = right;
    if (a->bytes != b->bytes)
        return GT_COMPARE(b->bytes, a->bytes);
    return a->from != b->from ? GT_COMPARE(a->from, b->from) : GT_COMPARE(a->to, b->to);
}

static void print_heaviest(struct gt_screen *screen, gt_pairs *pairs)
{
    struct gt_grid grid = { .alignments = "rrrr" };
    gt_vec_sort(pairs, heaviest_first);
    gt_print_heading(screen, "Messages",
                     gt_stringf("point to point, the heaviest of %s; --json has all",
                                gt_counted(pairs->count, "pair")));
    GT_GRID_ROW(&grid, "from", "to", "messages", "bytes");
    for (const struct gt_pair *pair = pairs->items;
         pair < pairs->items + gt_min(pairs->count, MAX_PAIRS); pair++)
        GT_GRID_ROW(&grid, gt_stringf("%" PRIu64, pair->from), gt_stringf("%" PRIu64, pair->to),
                    gt_grouped(pair->count), gt_size(pair->bytes));
    gt_grid_print(screen, &grid, false);
}

static void print_sizes(struct gt_screen *screen, const struct gt_run *run)
{
    struct gt_grid grid = { .alignments = "rrr" };
    gt_message_sizes sizes = gt_sum_message_sizes(run);
    gt_print_heading(screen, "Message sizes", "summed over ranks");
    GT_GRID_ROW(&grid, "bytes each", "messages", "bytes");
    GT_EACH (size, &sizes)
        GT_GRID_ROW(&grid,
                    size->most == UINT64_MAX ? "any"
                    : size->least == size->most
                        ? gt_grouped(size->least)
                        : gt_stringf("%s to %s", gt_grouped(size->least), gt_grouped(size->most)),
                    gt_grouped(size->count), gt_size(size->bytes));
    gt_grid_print(screen, &grid, false);
    gt_vec_release(&sizes);
}

void gt_print_traffic(struct gt_screen *screen, const struct gt_run *run)
{
    gt_pairs pairs = gt_sum_pairs(run);
    if (!pairs.count)
        return;
    if (run->ranks_expected <= MATRIX_RANKS)
        print_matrix(screen, run, &pairs);
    else
        print_heaviest(screen, &pairs);
    print_sizes(screen, run);
    gt_vec_release(&pairs);
}
