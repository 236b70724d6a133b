/* What one signature's stored failures come to under today's rules. */
#pragma once

#include "core/signature/scanner.h"
#include "daemon/common/store/store.h"

/* The failures that now share a key. */
struct regroup {
    struct failure *sample;
    json_t *failure_ids;
    json_t *lines; /* [[evidence id, line]], where the wording has changed */
};

/* *out holds struct regroup, the largest first; it is empty if no evidence is left. */
int reread_signature(GPtrArray **out, struct store *store, const struct rules *rules, int64_t signature_id,
                     struct error *err);
