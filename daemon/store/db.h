/* Statements on one connection, inside a transaction from store.h.
 *
 * Errors stick: after the first, every call does nothing and gives an empty answer, and store_end() reports
 * it. So a run of statements needs one check, at its end.
 *
 * Arguments are bound by their C type: integers, double, strings (NULL is NULL), json_t (as its text) and
 * GBytes. Rows come back as JSON objects. A column named "x:json" is parsed, and "x:bool" is a boolean, under
 * the key x. */
#pragma once

#include "base/error.h"
#include "base/json.h"

struct db;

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

/* Several statements with no arguments. */
void db_script(struct db *db, const char *sql);

struct db_filter {
    char *(*apply)(const char *text, const void *context); /* returns a new string */
    const void *context;
};
/* Defines the SQL function filtered(text), until it is called with NULL. Borrows filter. */
void db_set_filter(struct db *db, const struct db_filter *filter);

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
#define DB_BIND(...) ((const struct db_value[]){DB_EACH_1(__VA_ARGS__){DB_END}})
#define DB_EACH_1(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_2(__VA_ARGS__))
#define DB_EACH_2(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_3(__VA_ARGS__))
#define DB_EACH_3(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_4(__VA_ARGS__))
#define DB_EACH_4(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_5(__VA_ARGS__))
#define DB_EACH_5(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_6(__VA_ARGS__))
#define DB_EACH_6(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_7(__VA_ARGS__))
#define DB_EACH_7(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_8(__VA_ARGS__))
#define DB_EACH_8(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_9(__VA_ARGS__))
#define DB_EACH_9(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_10(__VA_ARGS__))
#define DB_EACH_10(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_11(__VA_ARGS__))
#define DB_EACH_11(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_12(__VA_ARGS__))
#define DB_EACH_12(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_13(__VA_ARGS__))
#define DB_EACH_13(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_14(__VA_ARGS__))
#define DB_EACH_14(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_15(__VA_ARGS__))
#define DB_EACH_15(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_16(__VA_ARGS__))
#define DB_EACH_16(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_17(__VA_ARGS__))
#define DB_EACH_17(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_18(__VA_ARGS__))
#define DB_EACH_18(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_19(__VA_ARGS__))
#define DB_EACH_19(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_20(__VA_ARGS__))
#define DB_EACH_20(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_21(__VA_ARGS__))
#define DB_EACH_21(x, ...) DB_VALUE(x) __VA_OPT__(DB_EACH_22(__VA_ARGS__))
/* clang-format on */
