/* The table `clusters`. Every signature starts a cluster, its home. A cluster that is merged into another stays as an
 * alias of it, and keeps its hunts and its issue, so that the merge can be undone. */
#pragma once

#include "daemon/common/tokens/tokens.h"

enum { CLUSTER_ID_DIGITS = 10 };

struct cluster_ref {
    char id[CLUSTER_ID_DIGITS + 1];
    char project[PROJECT_MAX_NAME_BYTES + 1];
};

/* An empty cluster, whose id follows from the project's name and the key alone. Free the id with g_free(). */
char *cluster_create(struct db *db, int64_t project_id, const char *key);
/* The cluster that has this signature, or NULL. Free with g_free(). */
char *signature_cluster(struct db *db, const char *project, const char *key);
/* Today's cluster for an id, an alias or the start of either. scope is the only project to look in, or NULL. */
int cluster_find(struct cluster_ref *out, struct db *db, const char *prefix, const char *scope,
                 struct error *err);
void cluster_set_muted(struct db *db, const char *id, bool muted);

/* These change aliases only. signatures_follow_homes() then moves the signatures. */

/* Makes the cluster, and its aliases, aliases of into. */
void cluster_make_alias(struct db *db, const char *id, const char *into);
/* Makes one alias a cluster again. */
void cluster_detach_alias(struct db *db, const char *id, const char *alias);
/* Makes the cluster's aliases one cluster of their own. into is the alias that gives it its id. */
void cluster_detach_aliases(struct db *db, const char *id, const char *into);
/* For a cluster that is no signature's home any more: in later splits it goes wherever the other does. */
void cluster_follow(struct db *db, const char *id, const char *other);
/* rows is [{id, merged_into, muted}], as a decision stores it. */
void clusters_restore(struct db *db, const json_t *rows);
/* Points each alias of an alias at the cluster itself. */
void clusters_flatten_aliases(struct db *db);

/* A cluster's unhunted failure is the one that waits for an automatic hunt. */

/* Sets it in the failure's own cluster. */
void cluster_set_unhunted(struct db *db, int64_t failure_id);
void cluster_clear_unhunted(struct db *db, const char *id);
void cluster_replace_unhunted(struct db *db, const char *id, int64_t old_failure_id, int64_t failure_id);
/* If it has left the cluster, it waits in its new one. */
void cluster_pass_on_unhunted(struct db *db, const char *id);
