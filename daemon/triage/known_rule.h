/* Makes up a Known Issue's rule for a cluster. */
#pragma once

#include "daemon/common/store/db.h"

/* One that matches each of the cluster's latest excerpts and none of another cluster's; NULL if there is none. */
json_t *known_rule_for(struct db *db, int64_t project_id, const json_t *facts);
