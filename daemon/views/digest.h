#pragma once

#include "daemon/common/store/db.h"

/* What changed since then: {since, new, worse, culprits, fixed, capped, stalled}, each a list of
 * {cluster, project, signature, ...}. project may be NULL. */
json_t *digest_view(struct db *db, const char *project, int64_t since);
