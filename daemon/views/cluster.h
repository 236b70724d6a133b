/* Clusters as the API shows them. */
#pragma once

#include "daemon/common/store/db.h"

/* A cluster as lists show it. id is one that is not merged. */
json_t *cluster_summary(struct db *db, const char *id);
/* The summary, and all else that is known. */
json_t *cluster_view(struct db *db, const char *id);
