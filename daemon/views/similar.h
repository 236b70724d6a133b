#pragma once

#include "daemon/common/store/db.h"

/* A few clusters that may be the same bug, most alike first: [{id, signature, failures, shares}], where shares names
 * the fields that agree. Only ever a hint. */
json_t *cluster_similar(struct db *db, const char *id);
