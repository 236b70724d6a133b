/* After an upgrade, a failure whose key is unknown may be one that an earlier reader stored under another key. That
 * signature is its ancestor. */
#pragma once

#include "core/signature/scanner.h"
#include "daemon/common/store/db.h"

/* As signature_intern(), but a failure that has an ancestor goes to that one's cluster. */
int64_t ancestors_intern(struct db *db, const struct rules *rules, int64_t project_id,
                         const struct failure *failure, int64_t seen_at);
/* The key under which the project knows the failure: its own, unless it has an ancestor. Free with g_free(). */
char *ancestors_stored_key(struct db *db, const struct rules *rules, const char *project,
                           const struct failure *failure);
