/* Which workers to start. */
#pragma once

#include "daemon/common/config/pool.h"
#include "daemon/common/store/db.h"

struct worker_order {
    const struct pool *pool;
    const char *platform; /* borrowed from the pool */
};

/* One struct worker_order for each worker that the pools, as published, should start now; no more than most. */
GArray *demand_for_workers(struct db *db, const GArray *pools, size_t most);
