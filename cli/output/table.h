/* Rows of JSON as a table, for a person or for a spreadsheet. Columns end with an entry that has no key. */
#pragma once

#include "base/json.h"

enum cell_kind {
    CELL_TEXT,
    CELL_NUMBER,
    CELL_AGE,      /* Unix seconds, shown as how long ago; in CSV, as the time in UTC */
    CELL_DURATION, /* seconds */
    CELL_COMMIT,
    CELL_TREND, /* an array of counts */
    CELL_RATE,  /* the row itself, as measured_rate_decode() takes it */
};

struct column {
    const char *key; /* dots lead into objects and arrays: issue.url, interval.0 */
    const char *title;
    enum cell_kind kind;
    bool optional; /* left out of a table in which no row has it */
};

/* Aligned, with the last column cut to the terminal's width. */
void table_print(const json_t *rows, const struct column *columns);
/* RFC 4180. A column with no title goes by its key. */
void table_print_csv(const json_t *rows, const struct column *columns);
/* One more row of it, to print later. Free with g_free(). */
char *table_csv_line(const json_t *row, const struct column *columns);
void table_print_csv_line(const char *line);
/* As a table shows it. Free with g_free(). */
char *table_cell(const json_t *row, const struct column *column);
