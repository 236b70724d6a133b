#pragma once

#include "base/json.h"

enum cell_kind {
    CELL_TEXT,
    CELL_NUMBER,
    CELL_AGE, /* Unix seconds, shown as how long ago */
};

struct column {
    const char *key, *title;
    enum cell_kind kind;
};

/* Aligned, with the last column cut to the terminal's width. columns ends with an entry that has no key. */
void table_print(const json_t *rows, const struct column *columns);
