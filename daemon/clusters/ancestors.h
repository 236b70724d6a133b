/* After an upgrade, a failure whose key is unknown may be one that an earlier reader stored under another key. That
 * signature is its ancestor. */
#pragma once

#include "core/report/report.h"
#include "daemon/common/store/db.h"

/* A failure as it was read. Borrows everything. */
struct descendant {
    const struct rules *rules;
    const struct failure *failure;
    const struct report *report; /* that it is in, or NULL */
};

/* As signature_intern(), but a failure that has an ancestor goes to that one's cluster. */
int64_t ancestors_intern(struct db *db, int64_t project_id, const struct descendant *new, int64_t seen_at);
/* The key under which the project knows the failure: its own, unless it has an ancestor. Free with g_free(). */
char *ancestors_stored_key(struct db *db, const char *project, const struct descendant *new);
