/* What happened, in order: a cluster's timeline, and the news that bots follow. */
#pragma once

#include "daemon/common/store/db.h"

/* Takes detail, which may be NULL, as may cluster_id. */
int64_t events_append(struct db *db, int64_t project_id, const char *cluster_id, const char *kind,
                      json_t *detail);
