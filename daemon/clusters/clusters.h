/* Signatures, and the clusters that they start. */
#pragma once

#include "core/signature/failure.h"
#include "daemon/common/store/db.h"

/* The stored signature of a failure. One that is new starts a cluster, whose id follows from the project's
 * name and the signature alone. */
int64_t signature_intern(struct db *db, int64_t project_id, const struct failure *failure, int64_t seen_at);
/* The cluster that has this signature, or NULL. Free with g_free(). */
char *signature_cluster(struct db *db, const char *project, const char *key);
/* Gives a signature another home. The old id, with its hunts and its issue, goes wherever the new one does. */
void signature_move_home(struct db *db, int64_t signature_id, const char *home_id);
/* If the failure that waits for an automatic hunt has left the cluster, it waits in its new one. */
void cluster_pass_on_unhunted(struct db *db, const char *id);
/* Today's cluster for an id, an alias or the start of either, as {id, project, project_id, muted}. scope is
 * the only project to look in, or NULL. */
int cluster_find(json_t **out, struct db *db, const char *prefix, const char *scope, struct error *err);
/* Fills the full-text index afresh. It keeps no text, so nothing can be taken out of it otherwise. */
void signatures_index_again(struct db *db);
