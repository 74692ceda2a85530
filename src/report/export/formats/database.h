/* Fills SQLite tables of integers quickly. The first error is kept, and stops all that follows. */
#pragma once

#include "report/analyse/run.h"

#include <sqlite3.h>

#define GT_NULL INT64_MIN

struct gt_database {
    sqlite3 *handle;
    const char *problem;
    struct gt_map string_ids;
};

struct gt_sql_table {
    const char *name;
    const char *columns;   /* those that each row gives, separated by commas */
    const char *constants; /* the definitions of the others, each after a comma */
    size_t width;
    sqlite3_stmt *insert;
    GT_VEC(int64_t) values; /* of the rows that are held back */
};

void gt_database_open(struct gt_database *database, const char *path);
/* sqlite3_mprintf's format, in which %Q quotes a string. */
void gt_database_run(struct gt_database *database, const char *format, ...);
/* The text's row in StringIds, which is made on first use. */
int64_t gt_database_string(struct gt_database *database, const char *text);
void gt_database_close(struct gt_database *database);

void gt_table_create(struct gt_database *database, struct gt_sql_table *table);
void gt_table_add(struct gt_database *database, struct gt_sql_table *table, const int64_t *row);
void gt_table_finish(struct gt_database *database, struct gt_sql_table *table);
