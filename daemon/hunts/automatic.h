#pragma once

#include "daemon/common/app/app.h"

/* Starts hunts for the clusters that need one, most frequent first, as far as each project's limit allows. */
int automatic_start_hunts(struct app *app, struct error *err);
/* After a hunt has failed for want of its commit: the cluster's latest failure at another waits for a hunt. */
void automatic_try_another_commit(struct db *db, const json_t *project, const char *cluster_id);
