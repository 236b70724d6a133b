/* The `pools` of the configuration, laid over the ready ones in config/pools/. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Leaves each pool whole: `slots` is at least 1, and `arches` holds all the settings for each arch that it
 * serves. Relative paths start from folder. */
int pool_definitions_complete(json_t *pools, const char *folder, struct error *err);
const json_t *pool_settings(const json_t *pool, const char *platform);
/* What a worker of the pool will offer: daemon/fleet/scheduler/fleet.h. */
json_t *pool_offer(const json_t *pool, const char *platform);
