/* Finds stored signatures by the words of a text, at a cost that hardly grows with their number. */
#pragma once

#include "core/signature/reread.h"
#include "daemon/common/store/db.h"

/* How hard to look. */
struct lookalike_limits {
    unsigned words, signatures;
};

/* The ids (int64_t) of the signatures that share the rarest words with the text, the likeliest first. project_id is 0
 * for all. */
GArray *lookalikes_find(struct db *db, int64_t project_id, const char *text, struct lookalike_limits limits);
/* A signature's first failure, its latest few and its latest in CI, to read with lookalikes_next_sample(). */
struct db_result *lookalikes_samples(struct db *db, int64_t signature_id);
bool lookalikes_next_sample(struct kept_failure *out, struct db_result *samples);
