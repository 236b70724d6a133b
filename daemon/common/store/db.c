#include "daemon/common/store/db.h"

#include <sqlite3.h>
#include <string.h>
#include <xxhash.h>

#include "base/record.h"
#include "daemon/common/store/functions.h"

/* Another process may hold the write lock for as long as a large report takes to store. */
enum { BUSY_TIMEOUT_MS = 60000 };
/* Writers wait while a checkpoint waits for readers. */
enum { CHECKPOINT_PATIENCE_MS = 50 };

struct db {
    sqlite3 *sqlite;
    char *path;
    GHashTable *statements; /* by their SQL */
    int log_pages;          /* as of the last commit */
    bool failed;
    struct error error;
};

static void db_fail(struct db *db)
{
    int code = sqlite3_errcode(db->sqlite) & 0xff;
    bool passing =
        code == SQLITE_BUSY || code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_PROTOCOL;
    error_format(&db->error, passing ? ERR_TRANSIENT : ERR_INTERNAL, "%s: %s", db->path,
                 sqlite3_errmsg(db->sqlite));
    db->failed = true;
}

int db_take_error(struct db *db, struct error *err)
{
    if (!db->failed)
        return 0;
    *err = db->error;
    db->failed = false;
    return -1;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

/* On long statements, g_str_hash() takes a tenth as long as running them. */
static guint hash_sql(const void *sql)
{
    return (guint)XXH3_64bits(sql, strlen(sql));
}

/* Setting this hook turns SQLite's own checkpoints off; store.c makes them instead. */
static int note_log_size(void *db, sqlite3 *sqlite, const char *schema, int pages)
{
    ((struct db *)db)->log_pages = pages;
    return SQLITE_OK;
}

/* Counting allocations takes one lock for all connections, at each allocation. */
static void *configure_sqlite(void *unused)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    return NULL;
}

struct db *db_open(const char *path)
{
    static GOnce configured = G_ONCE_INIT;
    g_once(&configured, configure_sqlite, NULL);
    struct db *db = g_new0(struct db, 1);
    db->path = g_strdup(path);
    db->statements = g_hash_table_new_full(hash_sql, g_str_equal, g_free, finalize);
    if (sqlite3_open_v2(path, &db->sqlite, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS) != SQLITE_OK ||
        functions_register(db->sqlite) != SQLITE_OK)
        db_fail(db);
    else
        sqlite3_wal_hook(db->sqlite, note_log_size, db);
    return db;
}

void db_close(struct db *db)
{
    g_hash_table_unref(db->statements);
    sqlite3_close(db->sqlite);
    g_free(db->path);
    g_free(db);
}

bool db_in_transaction(struct db *db)
{
    return !sqlite3_get_autocommit(db->sqlite);
}

int db_log_pages(const struct db *db)
{
    return db->log_pages;
}

bool db_checkpoint(struct db *db, bool truncate)
{
    sqlite3_busy_timeout(db->sqlite, CHECKPOINT_PATIENCE_MS);
    int rc = sqlite3_wal_checkpoint_v2(
        db->sqlite, NULL, truncate ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
    if (rc == SQLITE_OK)
        db->log_pages = 0;
    return rc == SQLITE_OK;
}

void db_script(struct db *db, const char *sql)
{
    if (!db->failed && sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        db_fail(db);
}

static int bind(sqlite3_stmt *statement, int index, const struct db_value *value)
{
    if (value->type == DB_INT)
        return sqlite3_bind_int64(statement, index, value->integer);
    if (value->type == DB_REAL)
        return sqlite3_bind_double(statement, index, value->real);
    if (!value->pointer)
        return sqlite3_bind_null(statement, index);
    if (value->type == DB_TEXT)
        return sqlite3_bind_text(statement, index, value->pointer, -1, SQLITE_STATIC);
    if (value->type == DB_JSON)
        return sqlite3_bind_text(statement, index, json_canonical(value->pointer), -1, g_free);
    size_t size;
    const void *data = g_bytes_get_data((GBytes *)value->pointer, &size);
    return sqlite3_bind_blob64(statement, index, data ? data : "", size, SQLITE_STATIC);
}

static bool step(struct db *db, sqlite3_stmt *statement)
{
    int rc = sqlite3_step(statement);
    if (rc != SQLITE_ROW && rc != SQLITE_DONE)
        db_fail(db);
    return rc == SQLITE_ROW;
}

/* The statement at its first row, for the caller to reset; or NULL if it has no rows. */
static sqlite3_stmt *start(struct db *db, const struct db_value *values)
{
    if (db->failed)
        return NULL;
    const char *sql = values[0].pointer;
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql);
    if (!statement) {
        if (sqlite3_prepare_v3(db->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) !=
            SQLITE_OK) {
            db_fail(db);
            return NULL;
        }
        g_hash_table_insert(db->statements, g_strdup(sql), statement);
    }
    int index = 1;
    for (; values[index].type != DB_END; index++)
        if (bind(statement, index, &values[index]) != SQLITE_OK)
            db_fail(db);
    g_assert(index - 1 == sqlite3_bind_parameter_count(statement));
    if (!db->failed && step(db, statement))
        return statement;
    sqlite3_reset(statement);
    return NULL;
}

static json_t *column_value(sqlite3_stmt *statement, int column)
{
    const char *suffix = strchr(sqlite3_column_name(statement, column), ':');
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return json_null();
    if (g_strcmp0(suffix, ":bool") == 0)
        return json_boolean(sqlite3_column_int64(statement, column));
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return g_strcmp0(suffix, ":json") == 0 ? json_loads(text, JSON_DECODE_ANY, NULL) : json_text(text);
}

static json_t *row_value(sqlite3_stmt *statement)
{
    json_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        const char *name = sqlite3_column_name(statement, column);
        json_object_setn_new_nocheck(row, name, strcspn(name, ":"), column_value(statement, column));
    }
    return row;
}

static json_t *first_value(sqlite3_stmt *statement)
{
    return column_value(statement, 0);
}

static json_t *collect(struct db *db, const struct db_value *values, json_t *(*convert)(sqlite3_stmt *))
{
    json_t *rows = json_array();
    sqlite3_stmt *statement = start(db, values);
    for (bool more = statement; more; more = step(db, statement))
        json_array_append_new(rows, convert(statement));
    sqlite3_reset(statement);
    return rows;
}

int64_t db_exec_bound(struct db *db, const struct db_value *sql_and_args)
{
    sqlite3_reset(start(db, sql_and_args));
    return db->failed ? 0 : sqlite3_changes64(db->sqlite);
}

int64_t db_insert_bound(struct db *db, const struct db_value *sql_and_args)
{
    return db_exec_bound(db, sql_and_args) ? sqlite3_last_insert_rowid(db->sqlite) : 0;
}

int64_t db_int_bound(struct db *db, const struct db_value *sql_and_args)
{
    sqlite3_stmt *statement = start(db, sql_and_args);
    int64_t value = statement ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return value;
}

char *db_text_bound(struct db *db, const struct db_value *sql_and_args)
{
    sqlite3_stmt *statement = start(db, sql_and_args);
    char *text = statement ? g_strdup((const char *)sqlite3_column_text(statement, 0)) : NULL;
    sqlite3_reset(statement);
    return text;
}

GBytes *db_bytes_bound(struct db *db, const struct db_value *sql_and_args)
{
    sqlite3_stmt *statement = start(db, sql_and_args);
    const void *data = statement ? sqlite3_column_blob(statement, 0) : NULL;
    GBytes *bytes = data ? g_bytes_new(data, sqlite3_column_bytes(statement, 0)) : NULL;
    sqlite3_reset(statement);
    return bytes;
}

json_t *db_row_bound(struct db *db, const struct db_value *sql_and_args)
{
    sqlite3_stmt *statement = start(db, sql_and_args);
    json_t *row = statement ? row_value(statement) : NULL;
    sqlite3_reset(statement);
    return row;
}

json_t *db_rows_bound(struct db *db, const struct db_value *sql_and_args)
{
    return collect(db, sql_and_args, row_value);
}

json_t *db_column_bound(struct db *db, const struct db_value *sql_and_args)
{
    return collect(db, sql_and_args, first_value);
}

struct db_result {
    GPtrArray *cells; /* sqlite3_value, row after row */
    json_t *parsed;   /* owns the JSON that db_next() has lent; NULL if there is none */
    unsigned width, next;
};

struct db_result *db_query_bound(struct db *db, const struct db_value *sql_and_args)
{
    sqlite3_stmt *statement = start(db, sql_and_args);
    struct db_result *result = g_new(struct db_result, 1);
    *result = (struct db_result){g_ptr_array_new_with_free_func((GDestroyNotify)sqlite3_value_free), NULL,
                                 sqlite3_column_count(statement)};
    for (bool more = statement; more; more = step(db, statement))
        for (unsigned column = 0; column < result->width; column++)
            g_ptr_array_add(result->cells, sqlite3_value_dup(sqlite3_column_value(statement, (int)column)));
    sqlite3_reset(statement);
    return result;
}

static void store_cell(struct db_result *result, sqlite3_value *cell, const struct db_column *column)
{
    bool is_text = column->type >= DB_TO_TEXT;
    const char *text = is_text ? (const char *)sqlite3_value_text(cell) : NULL;
    switch (column->type) {
    case DB_TO_BOOL:
        *(bool *)column->pointer = sqlite3_value_int64(cell);
        break;
    case DB_TO_INT:
        *(int *)column->pointer = sqlite3_value_int(cell);
        break;
    case DB_TO_INT64:
        *(int64_t *)column->pointer = sqlite3_value_int64(cell);
        break;
    case DB_TO_REAL:
        *(double *)column->pointer = sqlite3_value_double(cell);
        break;
    case DB_TO_JSON:
        *(json_t **)column->pointer = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
        result->parsed = result->parsed ? result->parsed : json_array();
        json_array_append_new(result->parsed, *(json_t **)column->pointer);
        break;
    case DB_TO_ENUM: {
        const struct db_enum *named = column->pointer;
        *named->value = enum_parse(named->names, text);
        break;
    }
    default:
        *(const char **)column->pointer = text;
    }
}

bool db_next_bound(struct db_result *result, const struct db_column *columns)
{
    if (result->next == result->cells->len)
        return false;
    for (unsigned i = 0; i < result->width; i++, columns++) {
        g_assert(columns->type != DB_TO_END);
        store_cell(result, result->cells->pdata[result->next++], columns);
    }
    g_assert(columns->type == DB_TO_END);
    return true;
}

size_t db_result_size(const struct db_result *result)
{
    return result->width ? result->cells->len / result->width : 0;
}

void db_result_free(struct db_result *result)
{
    if (!result)
        return;
    g_ptr_array_unref(result->cells);
    json_decref(result->parsed);
    g_free(result);
}

struct db_value db_value_int(int64_t value)
{
    return (struct db_value){.type = DB_INT, .integer = value};
}

struct db_value db_value_real(double value)
{
    return (struct db_value){.type = DB_REAL, .real = value};
}

struct db_value db_value_text(const char *value)
{
    return (struct db_value){.type = DB_TEXT, .pointer = value};
}

struct db_value db_value_json(const json_t *value)
{
    return (struct db_value){.type = DB_JSON, .pointer = value};
}

struct db_value db_value_bytes(const GBytes *value)
{
    return (struct db_value){.type = DB_BYTES, .pointer = value};
}

static void sql_filtered(sqlite3_context *context, int count, sqlite3_value **args)
{
    const struct db_filter *filter = sqlite3_user_data(context);
    const char *text = (const char *)sqlite3_value_text(args[0]);
    if (text)
        sqlite3_result_text(context, filter->apply(text, filter->context), -1, g_free);
}

void db_set_filter(struct db *db, const struct db_filter *filter)
{
    if (sqlite3_create_function(db->sqlite, "filtered", 1, SQLITE_UTF8, (void *)filter,
                                filter ? sql_filtered : NULL, NULL, NULL) != SQLITE_OK &&
        !db->failed)
        db_fail(db);
}

void db_filter_column(struct db *db, const char *table, const char *column, const struct db_filter *filter)
{
    char *sql = g_strdup_printf("UPDATE %s AS t SET %s = filtered(%s) WHERE filtered(%s) <> %s", table,
                                column, column, column, column);
    db_set_filter(db, filter);
    db_script(db, sql);
    db_set_filter(db, NULL);
    g_free(sql);
}
