#include "report/export/formats/database.h"

#include <stdarg.h>
#include <string.h>

/* One statement takes many rows, which is several times as fast. Older SQLites allow no more. */
enum {
    MOST_VALUES = 999
};

static void check(struct gt_database *database, int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE && !database->problem)
        database->problem = gt_string(sqlite3_errmsg(database->handle));
}

void gt_database_open(struct gt_database *database, const char *path)
{
    *database = (struct gt_database){ 0 };
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    check(database,
          sqlite3_open_v2(path, &database->handle,
                          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL));
    /* A draft that fails is thrown away, so it needs no journal, and nobody else needs locks. */
    gt_database_run(database,
                    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 65536;"
                    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                    "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT NOT NULL)");
}

void gt_database_run(struct gt_database *database, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *statements = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (!statements)
        gt_on_out_of_memory();
    if (!database->problem)
        check(database, sqlite3_exec(database->handle, statements, NULL, NULL, NULL));
    sqlite3_free(statements);
}

int64_t gt_database_string(struct gt_database *database, const char *text)
{
    uintptr_t key = (uintptr_t)gt_string(text);
    if (!gt_map_get(&database->string_ids, key)) {
        gt_map_set(&database->string_ids, key, database->string_ids.count + 1);
        gt_database_run(database, "INSERT INTO StringIds VALUES (%lld, %Q)",
                        (long long)database->string_ids.count, text);
    }
    return (int64_t)gt_map_get(&database->string_ids, key);
}

void gt_database_close(struct gt_database *database)
{
    gt_database_run(database, "COMMIT");
    sqlite3_close(database->handle);
    gt_map_release(&database->string_ids);
}

void gt_table_create(struct gt_database *database, struct gt_sql_table *table)
{
    const char *definitions = "";
    gt_vec_resize(&table->values, MOST_VALUES);
    table->values.count = table->width = 0;
    for (const char *column = table->columns; *column; table->width++) {
        size_t length = strcspn(column, ",");
        definitions = gt_stringf("%s%s%.*s INTEGER", definitions, table->width ? "," : "",
                                 (int)length, column);
        column += length + (column[length] == ',');
    }
    gt_database_run(database, "CREATE TABLE %s (%s%s)", table->name, definitions,
                    table->constants ? table->constants : "");
}

static void prepare(struct gt_database *database, struct gt_sql_table *table)
{
    char places[4 * MOST_VALUES + 1];
    char *at = places;
    for (size_t i = 0; i < table->values.count; i++)
        at = stpcpy(at, i % table->width ? ",?" : i ? "),(?" : "?");
    check(database, sqlite3_prepare_v2(database->handle,
                                       gt_stringf("INSERT OR FAIL INTO %s (%s) VALUES (%s)",
                                                  table->name, table->columns, places),
                                       -1, &table->insert, NULL));
}

static void insert_held_rows(struct gt_database *database, struct gt_sql_table *table)
{
    if (!table->insert && !database->problem)
        prepare(database, table);
    if (!database->problem) {
        for (size_t i = 0; i < table->values.count; i++) {
            if (table->values.items[i] == GT_NULL)
                sqlite3_bind_null(table->insert, (int)i + 1);
            else
                sqlite3_bind_int64(table->insert, (int)i + 1, table->values.items[i]);
        }
        check(database, sqlite3_step(table->insert));
        sqlite3_reset(table->insert);
    }
    table->values.count = 0;
}

void gt_table_add(struct gt_database *database, struct gt_sql_table *table, const int64_t *row)
{
    memcpy(table->values.items + table->values.count, row, table->width * sizeof *row);
    table->values.count += table->width;
    if (table->values.count + table->width > MOST_VALUES)
        insert_held_rows(database, table);
}

static void forget_statement(struct gt_sql_table *table)
{
    sqlite3_finalize(table->insert);
    table->insert = NULL;
}

void gt_table_finish(struct gt_database *database, struct gt_sql_table *table)
{
    forget_statement(table);
    if (table->values.count)
        insert_held_rows(database, table);
    forget_statement(table);
    gt_vec_release(&table->values);
}
