/* The morning's summary. */
#pragma once

#include "daemon/common/store/db.h"

/* What changed since then: {since, back, nights, new, worse, stalled, capped, culprits, fixed, omitted}. Each list has
 * its first few entries, and omitted says how many more there were. project may be NULL. */
json_t *digest_view(struct db *db, const char *project, int64_t since);
