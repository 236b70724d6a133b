/* Finds and ranks tests. */
#pragma once

#include "daemon/common/store/db.h"

/* Borrows everything. Each text may be NULL. */
struct test_query {
    const char *project, *words;
    const char *sort; /* NULL is the order of arrival */
    int64_t after_rank, after_id, limit;
};

/* Each test has its failures and its worst platform's rate; and its rank, unless they are in order of arrival. */
int test_list(json_t **out, struct db *db, const struct test_query *query, struct error *err);
