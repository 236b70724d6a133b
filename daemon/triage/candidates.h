/* Which clusters deserve an issue. */
#pragma once

#include "daemon/triage/sync.h"

struct issue_candidate {
    char *cluster_id;
    bool capped; /* the daily cap leaves no room for it */
};

/* A run in which nearly everything failed. One issue stands for all its clusters. */
struct breakage {
    int64_t tests, failed, clusters;
};

/* The struct issue_candidate with no issue that pass the threshold, the most frequent first. */
GArray *candidates_find(struct db *db, const struct sync *sync);
/* The breakage that the cluster stands for; all zeros if there is none. */
struct breakage candidates_breakage(struct db *db, const struct sync *sync, const char *cluster_id);
