/* What happened, in order: a cluster's timeline, and the news that bots follow. */
#pragma once

#include "daemon/common/store/db.h"

/* Takes detail, which may be NULL, as may cluster_id. */
int64_t events_append(struct db *db, int64_t project_id, const char *cluster_id, const char *kind,
                      json_t *detail);
/* Changes the signature that the event of the cluster's creation quotes. */
void events_set_first_signature(struct db *db, const char *cluster_id, const char *line);
void events_scrub(struct db *db, const struct db_filter *json);
