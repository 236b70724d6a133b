/* Keeps what a job's failed runs showed. `job` is its row, as results.c reads it. */
#pragma once

#include "daemon/common/store/db.h"
#include "daemon/fleet/scheduler/runs.h"

/* Also tells a hunt which failure is its own, if it does not know yet. */
void findings_store_failures(struct db *db, const json_t *job, const struct runs *runs,
                             int64_t observation_id);
/* The dumps and result files of the result's first failed run, until the hunt has enough. */
void findings_store_files(struct db *db, const json_t *job, const json_t *result, int64_t observation_id);
