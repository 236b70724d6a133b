/* Keeps issues and clusters one to one: duplicate issues merge clusters, and merged clusters keep one issue. */
#pragma once

#include "daemon/triage/round.h"

/* Makes issue that of the cluster, by adopting it or by merging the cluster into the one that has it. The id of its
 * row. *decision is the merge, if there was one. */
int64_t merges_join(int64_t *decision, struct db *db, const struct round *round, const char *cluster_id,
                    const char *origin, const json_t *issue);
/* A person closed the row's issue as a duplicate of original. */
void merges_give_way(struct db *db, const struct round *round, const json_t *row, const json_t *original);
/* A person reopened the row's issue: undoes the merge that closing it caused, if that can still be done. */
void merges_take_back(struct db *db, const json_t *row);
/* Points the row's issue at the one that is kept, and closes it if heisen filed it. */
void merges_supersede(struct db *db, const json_t *row, int64_t kept_id);
/* Follows the merges, splits and undoings that people made in heisen. */
int merges_reconcile(struct round *round, struct error *err);
