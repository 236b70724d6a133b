/* Clusters and their failures, as the API shows them. */
#pragma once

#include "daemon/views/place.h"

/* A place in the order of time. Ids only break ties, as a backfill sends the newest run first. */
struct failure_place {
    int64_t created_at, id;
};
#define FAILURES_FROM_NEWEST ((struct failure_place){INT64_MAX, INT64_MAX})

/* Drops from the excerpt what is there only so that it can be scanned again. Gives back failure, which may be NULL. */
json_t *failure_for_people(json_t *failure);
/* NULL if there is no such failure. */
json_t *failure_view(struct db *db, int64_t id);
/* A cluster's failures before a place, newest first. */
json_t *failure_list(struct db *db, const char *cluster_id, bool with_reruns, struct failure_place before,
                     int64_t limit);

/* A cluster as lists show it. id is one that is not merged. */
json_t *cluster_summary(struct db *db, const char *id);
/* The same, with the counts and rates of one place. */
json_t *cluster_summary_in(struct db *db, const char *id, const struct place *place);
/* The summary, and all else that is known. */
json_t *cluster_view(struct db *db, const char *id);
