/* What reruns have shown. A row is unbiased if its batches had a fixed size and ran after their scenario was
 * chosen; other rows are never added to those. */
#pragma once

#include "daemon/common/store/db.h"

/* [{id, nightly}]: the few hunts that stand for a cluster, the most informative first. */
json_t *reruns_hunts(struct db *db, const char *cluster_id);
/* The highest unbiased rate of those hunts; NULL if none had a hit. arch may be NULL. */
json_t *reruns_best_rate(struct db *db, const char *cluster_id, const char *arch);
/* {commits, scenarios} of those hunts. */
json_t *reruns_history(struct db *db, const char *cluster_id);
/* A hunt's observations after the one with this id, oldest first. */
json_t *reruns_observations(struct db *db, int64_t hunt_id, int64_t after, int64_t limit);
