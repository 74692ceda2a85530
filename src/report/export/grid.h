/* A table of text whose columns are as wide as their contents, within the screen. */
#pragma once

#include "report/export/terminal.h"

enum {
    GT_MAX_GRID_COLUMNS = 20
};

struct gt_grid {
    const char *alignments; /* a letter a column: 'l', 'r', or 'n' for the name that may be cut */
    GT_VEC(const char *) cells;
    GT_VEC(size_t) indents; /* of each row's name */
};

/* The first row is the heading. cells has an entry for each column. */
void gt_grid_add(struct gt_grid *grid, size_t indent, const char *const *cells);
#define GT_GRID_ROW(grid, ...) gt_grid_add(grid, 0, (const char *const[]){ __VA_ARGS__ })

/* Prints it and releases it. With is_terse, columns of nothing but "-" are left out. */
void gt_grid_print(struct gt_screen *screen, struct gt_grid *grid, bool is_terse);
