/* Nights and the digest, as the API shows them. */
#pragma once

#include "daemon/common/store/db.h"

/* The newest first, with their cells. project may be NULL, and id 0. */
json_t *nights_view(struct db *db, const char *project, int64_t id, int64_t limit);

/* What changed since then: {since, new, worse, culprits, fixed, capped, stalled}, each a list of
 * {cluster, project, signature, ...}. project may be NULL. */
json_t *digest_view(struct db *db, const char *project, int64_t since);
