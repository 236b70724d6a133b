/* Clusters as the API shows them. */
#pragma once

#include "daemon/store/db.h"

/* Most frequent first. project may be NULL. */
json_t *cluster_list(struct db *db, const char *project);
/* id is a cluster that is not merged. */
json_t *cluster_view(struct db *db, const char *id);
