/* Failures, each with its origin and evidence. */
#pragma once

#include "daemon/store/db.h"

/* Drops from the excerpt what is there only so that it can be scanned again. Gives back failure, which may be NULL. */
json_t *failure_for_people(json_t *failure);
/* NULL if there is no such failure. */
json_t *failure_view(struct db *db, int64_t id);
/* A cluster's failures before the one with this id, newest first. */
json_t *failure_list(struct db *db, const char *cluster_id, bool with_reruns, int64_t before, int64_t limit);
