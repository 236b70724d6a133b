#pragma once

#include "daemon/common/app/app.h"

/* Starts hunts for the clusters that need one, most frequent first, as far as each project's limit allows.
 * A ticker_round. */
int automatic_start_hunts(void *app, const atomic_bool *stopping, struct error *err);
/* For when a hunt has not found its commit: queues the cluster's latest failure at another commit for a hunt.
 * project may be NULL. */
void automatic_try_another_commit(struct db *db, const struct project *project, const char *cluster_id);
