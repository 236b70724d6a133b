/* Clusters as the API shows them. */
#pragma once

#include "daemon/common/store/db.h"

/* The summary, and all else that is known. id is a cluster that is not merged. */
json_t *cluster_view(struct db *db, const char *id);
