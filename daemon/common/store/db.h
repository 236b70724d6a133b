/* Statements on one connection, inside a transaction from store.h.
 *
 * Errors stick: after the first, every call does nothing and gives an empty answer, and store_end() reports
 * it. So a run of statements needs one check, at its end.
 *
 * Arguments are bound by their C type: integers, double, strings (NULL is NULL), json_t (as its text) and
 * GBytes. Logic reads rows with db_query(). For display they come back as JSON objects, where a column named
 * "x:json" is parsed, and "x:bool" is a boolean, under the key x. */
#pragma once

#include "base/error.h"
#include "base/json.h"

struct db;
struct db_result;

/* The number of rows changed. */
#define db_exec(db, ...) db_exec_bound(db, DB_BIND(__VA_ARGS__))
/* The id of the row inserted; 0 if there was none. */
#define db_insert(db, ...) db_insert_bound(db, DB_BIND(__VA_ARGS__))
/* The first column of the first row; 0 for none or NULL. */
#define db_int(db, ...) db_int_bound(db, DB_BIND(__VA_ARGS__))
/* The same, or NULL. Free with g_free(). */
#define db_text(db, ...) db_text_bound(db, DB_BIND(__VA_ARGS__))
/* The same, or NULL. Free with g_bytes_unref(). */
#define db_bytes(db, ...) db_bytes_bound(db, DB_BIND(__VA_ARGS__))
/* The first row, or NULL. */
#define db_row(db, ...) db_row_bound(db, DB_BIND(__VA_ARGS__))
/* An array of rows. */
#define db_rows(db, ...) db_rows_bound(db, DB_BIND(__VA_ARGS__))
/* An array of the first column's values. */
#define db_column(db, ...) db_column_bound(db, DB_BIND(__VA_ARGS__))

/* The rows of a query, to read into typed variables with db_next(). They are all fetched at once, so other
 * statements may run in between. Never NULL. */
#define db_query(db, ...) db_query_bound(db, DB_BIND(__VA_ARGS__))
/* Stores the next row's columns, in order, through one pointer each: to bool, int, int64_t, double, const char * or
 * json_t * (parsed from text), or DB_ENUM(). NULL gives zero. Text and JSON are lent until db_result_free(). False,
 * with nothing stored, after the last row. */
#define db_next(result, ...) db_next_bound(result, DB_COLUMNS(__VA_ARGS__))
/* For a column that holds an enum's name. names ends with NULL. Any other text gives -1. */
#define DB_ENUM(pointer, names) (&(struct db_enum){(int *)(pointer), names})
size_t db_result_size(const struct db_result *result);
/* Accepts NULL. */
void db_result_free(struct db_result *result);

/* Several statements with no arguments. */
void db_script(struct db *db, const char *sql);

struct db_filter {
    char *(*apply)(const char *text, const void *context); /* returns a new string */
    const void *context;
};
/* Defines the SQL function filtered(text), until it is called with NULL. Borrows filter. */
void db_set_filter(struct db *db, const struct db_filter *filter);
/* Passes every value of a column through the filter. */
void db_filter_column(struct db *db, const char *table, const char *column, const struct db_filter *filter);

/* For store.c. A failure to open is a sticky error like any other. */
struct db *db_open(const char *path);
void db_close(struct db *db);
bool db_in_transaction(struct db *db);
/* The length of the write-ahead log, which grows until a checkpoint succeeds. */
int db_log_pages(const struct db *db);
/* Moves the log into the database, between transactions. False if it could not move all. */
bool db_checkpoint(struct db *db, bool truncate);
/* Moves the sticky error, if there is one, to err. */
int db_take_error(struct db *db, struct error *err);

/* What follows serves the macros above. */

struct db_value {
    enum { DB_END, DB_INT, DB_REAL, DB_TEXT, DB_JSON, DB_BYTES } type;
    int64_t integer;
    double real;
    const void *pointer;
};

struct db_enum {
    int *value;
    const char *const *names;
};

struct db_column {
    enum {
        DB_TO_END,
        DB_TO_BOOL,
        DB_TO_INT,
        DB_TO_INT64,
        DB_TO_REAL,
        DB_TO_TEXT,
        DB_TO_JSON,
        DB_TO_ENUM
    } type;
    void *pointer;
};

struct db_result *db_query_bound(struct db *db, const struct db_value *sql_and_args);
bool db_next_bound(struct db_result *result, const struct db_column *columns);
int64_t db_exec_bound(struct db *db, const struct db_value *sql_and_args);
int64_t db_insert_bound(struct db *db, const struct db_value *sql_and_args);
int64_t db_int_bound(struct db *db, const struct db_value *sql_and_args);
char *db_text_bound(struct db *db, const struct db_value *sql_and_args);
GBytes *db_bytes_bound(struct db *db, const struct db_value *sql_and_args);
json_t *db_row_bound(struct db *db, const struct db_value *sql_and_args);
json_t *db_rows_bound(struct db *db, const struct db_value *sql_and_args);
json_t *db_column_bound(struct db *db, const struct db_value *sql_and_args);

struct db_value db_value_int(int64_t value);
struct db_value db_value_real(double value);
struct db_value db_value_text(const char *value);
struct db_value db_value_json(const json_t *value);
struct db_value db_value_bytes(const GBytes *value);

/* clang-format off */
#define DB_VALUE(x) _Generic((x), double: db_value_real, char *: db_value_text, const char *: db_value_text, \
    json_t *: db_value_json, const json_t *: db_value_json, GBytes *: db_value_bytes, default: db_value_int)(x),
#define DB_COLUMN(x) {_Generic((x), bool *: DB_TO_BOOL, int *: DB_TO_INT, int64_t *: DB_TO_INT64, double *: DB_TO_REAL, \
    const char **: DB_TO_TEXT, json_t **: DB_TO_JSON, const json_t **: DB_TO_JSON, struct db_enum *: DB_TO_ENUM), (x)},
#define DB_BIND(...) ((const struct db_value[]){DB_EACH_1(DB_VALUE, __VA_ARGS__){DB_END}})
#define DB_COLUMNS(...) ((const struct db_column[]){DB_EACH_1(DB_COLUMN, __VA_ARGS__){DB_TO_END}})
#define DB_EACH_1(f, x, ...) f(x) __VA_OPT__(DB_EACH_2(f, __VA_ARGS__))
#define DB_EACH_2(f, x, ...) f(x) __VA_OPT__(DB_EACH_3(f, __VA_ARGS__))
#define DB_EACH_3(f, x, ...) f(x) __VA_OPT__(DB_EACH_4(f, __VA_ARGS__))
#define DB_EACH_4(f, x, ...) f(x) __VA_OPT__(DB_EACH_5(f, __VA_ARGS__))
#define DB_EACH_5(f, x, ...) f(x) __VA_OPT__(DB_EACH_6(f, __VA_ARGS__))
#define DB_EACH_6(f, x, ...) f(x) __VA_OPT__(DB_EACH_7(f, __VA_ARGS__))
#define DB_EACH_7(f, x, ...) f(x) __VA_OPT__(DB_EACH_8(f, __VA_ARGS__))
#define DB_EACH_8(f, x, ...) f(x) __VA_OPT__(DB_EACH_9(f, __VA_ARGS__))
#define DB_EACH_9(f, x, ...) f(x) __VA_OPT__(DB_EACH_10(f, __VA_ARGS__))
#define DB_EACH_10(f, x, ...) f(x) __VA_OPT__(DB_EACH_11(f, __VA_ARGS__))
#define DB_EACH_11(f, x, ...) f(x) __VA_OPT__(DB_EACH_12(f, __VA_ARGS__))
#define DB_EACH_12(f, x, ...) f(x) __VA_OPT__(DB_EACH_13(f, __VA_ARGS__))
#define DB_EACH_13(f, x, ...) f(x) __VA_OPT__(DB_EACH_14(f, __VA_ARGS__))
#define DB_EACH_14(f, x, ...) f(x) __VA_OPT__(DB_EACH_15(f, __VA_ARGS__))
#define DB_EACH_15(f, x, ...) f(x) __VA_OPT__(DB_EACH_16(f, __VA_ARGS__))
#define DB_EACH_16(f, x, ...) f(x) __VA_OPT__(DB_EACH_17(f, __VA_ARGS__))
#define DB_EACH_17(f, x, ...) f(x) __VA_OPT__(DB_EACH_18(f, __VA_ARGS__))
#define DB_EACH_18(f, x, ...) f(x) __VA_OPT__(DB_EACH_19(f, __VA_ARGS__))
#define DB_EACH_19(f, x, ...) f(x) __VA_OPT__(DB_EACH_20(f, __VA_ARGS__))
#define DB_EACH_20(f, x, ...) f(x) __VA_OPT__(DB_EACH_21(f, __VA_ARGS__))
#define DB_EACH_21(f, x, ...) f(x) __VA_OPT__(DB_EACH_22(f, __VA_ARGS__))
#define DB_EACH_22(f, x, ...) f(x) __VA_OPT__(DB_EACH_23(f, __VA_ARGS__))
#define DB_EACH_23(f, x, ...) f(x) __VA_OPT__(DB_EACH_24(f, __VA_ARGS__))
#define DB_EACH_24(f, x, ...) f(x) __VA_OPT__(DB_EACH_25(f, __VA_ARGS__))
#define DB_EACH_25(f, x, ...) f(x) __VA_OPT__(DB_EACH_26(f, __VA_ARGS__))
#define DB_EACH_26(f, x, ...) f(x) __VA_OPT__(DB_EACH_27(f, __VA_ARGS__))
#define DB_EACH_27(f, x, ...) f(x) __VA_OPT__(DB_EACH_28(f, __VA_ARGS__))
#define DB_EACH_28(f, x, ...) f(x) __VA_OPT__(DB_EACH_29(f, __VA_ARGS__))
/* clang-format on */
