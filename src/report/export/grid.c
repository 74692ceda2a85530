#include "report/export/grid.h"

#include <string.h>

enum {
    GAP = 2,
    LEAST_NAME_WIDTH = 12,
};

static size_t column_count(const struct gt_grid *grid)
{
    return strlen(grid->alignments);
}

void gt_grid_add(struct gt_grid *grid, size_t indent, const char *const *cells)
{
    gt_vec_append(&grid->cells, cells, column_count(grid));
    gt_vec_add(&grid->indents, indent);
}

static const char *cell_at(const struct gt_grid *grid, size_t row, size_t column)
{
    return grid->cells.items[row * column_count(grid) + column];
}

static size_t indent_of(const struct gt_grid *grid, size_t row, size_t column)
{
    return grid->alignments[column] == 'n' ? grid->indents.items[row] : 0;
}

/* 0 for a column that is left out. */
static size_t natural_width(const struct gt_grid *grid, size_t column, bool is_terse)
{
    size_t width = 0;
    bool says_something = !is_terse;
    for (size_t row = 0; row < grid->indents.count; row++) {
        const char *cell = cell_at(grid, row, column);
        width = gt_max(width, indent_of(grid, row, column) + gt_width(cell));
        says_something |= row > 0 && cell[0] && !gt_same(cell, "-");
    }
    return says_something ? width : 0;
}

static void print_row(struct gt_screen *screen, const struct gt_grid *grid, size_t row,
                      const size_t *widths)
{
    size_t owed = 0; /* spaces, held back so that no line ends in them */
    for (size_t column = 0; column < column_count(grid); column++) {
        if (!widths[column])
            continue;
        size_t indent = gt_min(indent_of(grid, row, column), widths[column] / 2);
        const char *cell = gt_fit_name(cell_at(grid, row, column), widths[column] - indent);
        size_t padding = gt_excess(widths[column] - indent, gt_width(cell));
        bool is_right = grid->alignments[column] == 'r';
        owed += GAP + indent + (is_right ? padding : 0);
        if (cell[0]) {
            gt_put(screen, GT_STYLE_PLAIN, gt_stringf("%*s", (int)owed, ""));
            gt_put(screen, row == 0 ? GT_STYLE_BOLD : GT_STYLE_PLAIN, cell);
            owed = 0;
        }
        owed += is_right ? 0 : padding;
    }
    gt_end_line(screen);
}

void gt_grid_print(struct gt_screen *screen, struct gt_grid *grid, bool is_terse)
{
    size_t widths[GT_MAX_GRID_COLUMNS] = { 0 };
    size_t total = 0;
    for (size_t column = 0; column < column_count(grid); column++) {
        widths[column] = natural_width(grid, column, is_terse);
        total += widths[column] ? GAP + widths[column] : 0;
    }
    const char *name = strchr(grid->alignments, 'n');
    if (name) {
        size_t *width = &widths[name - grid->alignments];
        *width -= gt_min(gt_excess(total, GT_SCREEN_WIDTH), gt_excess(*width, LEAST_NAME_WIDTH));
    }
    for (size_t row = 0; row < grid->indents.count; row++)
        print_row(screen, grid, row, widths);
    gt_vec_release(&grid->cells);
    gt_vec_release(&grid->indents);
}
