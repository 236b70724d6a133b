/* Which clusters deserve an issue. */
#pragma once

#include "daemon/triage/round.h"

/* Those with no issue that pass the threshold, the most frequent first, as {cluster_id, capped}. */
json_t *candidates_find(struct db *db, const struct round *round);
/* If the cluster stands for a run in which nearly everything failed: {failed, tests, clusters}. Otherwise NULL. */
json_t *candidates_breakage(struct db *db, const struct round *round, const char *cluster_id);
