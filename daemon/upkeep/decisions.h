/* What people decide about clusters. Each decision is kept, and can be undone. */
#pragma once

#include "daemon/common/store/db.h"

/* The ids are of clusters that are not merged. `by` says who decided, for the history. *decision is the new
 * one's id. */

/* from's signatures move to into, and its id becomes an alias. */
int cluster_merge(int64_t *decision, struct db *db, const char *from, const char *into, const char *by,
                  struct error *err);
/* The same for two clusters of one project. It takes reason, whose members go into the history too. */
void cluster_merge_because(struct db *db, const char *from, const char *into, const char *by, json_t *reason);
/* Separates the signature whose key starts with key_prefix from the others. It gets back the id of the cluster that
 * it began. */
int cluster_split(int64_t *decision, struct db *db, const char *id, const char *key_prefix, const char *by,
                  struct error *err);
/* A muted cluster is still counted, but is neither hunted nor filed. */
int cluster_mute(int64_t *decision, struct db *db, const char *id, bool muted, const char *by,
                 struct error *err);
/* A merge that new rules call for. It cannot be undone, and its cost does not grow with into's signatures. The caller
 * has the hunts planned again. */
void cluster_absorb(struct db *db, const char *from, const char *into);
/* Forbids undoing the decisions about clusters that have lost a signature, since that could leave one with none. */
void decisions_make_final(struct db *db, const json_t *cluster_ids);
/* ERR_CONFLICT if it is final, or a later decision changed the same clusters. scope is the only project that it may
 * be in, or NULL. */
int decision_undo(int64_t *undoing, struct db *db, int64_t id, const char *scope, const char *by,
                  struct error *err);
