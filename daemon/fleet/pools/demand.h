/* Which workers to start. */
#pragma once

#include "daemon/common/store/db.h"

/* {name, platform} of a pool, once for each worker that it should start now; no more than most. */
json_t *demand_for_workers(struct db *db, size_t most);
