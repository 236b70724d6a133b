/* The table `signatures`, with its counts and its full-text index. */
#pragma once

#include "core/signature/failure.h"
#include "daemon/common/store/db.h"

/* Where a signature stands since the last upgrade: daemon/upkeep/upgrade.h. */
enum signature_upgrade {
    UPGRADE_NONE = -1, /* today's reader has made or met it */
    UPGRADE_DUE,
    UPGRADE_SKIPPED, /* it keeps its old key, since the rules at hand read its evidence less well */
    UPGRADE_DONE,
};

/* 0 if the project has none with this key. */
int64_t signature_find(struct db *db, int64_t project_id, const char *key);
/* The same, for a failure that has just happened, which shows that the key is still in use. */
int64_t signature_meet(struct db *db, int64_t project_id, const char *key);
/* The stored signature of a failure. One that is new starts a cluster. */
int64_t signature_intern(struct db *db, int64_t project_id, const struct failure *failure, int64_t seen_at);
/* For a key that the project does not have. Its cluster is merged into that of kin_id, unless that is 0.
 * `by` says why, for the history. */
int64_t signature_create(struct db *db, int64_t project_id, const struct failure *failure, int64_t seen_at,
                         int64_t kin_id, const char *by);
/* Gives it the key, kind, fields and flags of the sample. */
void signature_redefine(struct db *db, int64_t id, const struct failure *sample);
/* Does nothing if another signature has the key. */
void signature_set_key(struct db *db, int64_t id, const char *key);
/* Call it after the lines of its evidence have changed. */
void signature_refresh_line(struct db *db, int64_t id);
/* From now on the old home, with its hunts and its issue, goes wherever the new one does. */
void signature_move_home(struct db *db, int64_t id, const char *home_id);
/* Moves each signature of the cluster to the cluster that its home now belongs to. */
void signatures_follow_homes(struct db *db, const char *cluster_id);
void signature_delete(struct db *db, int64_t id);

void signatures_mark_due(struct db *db);
void signature_set_upgrade(struct db *db, int64_t id, enum signature_upgrade state);
enum signature_upgrade signature_upgrade_state(struct db *db, int64_t id);
/* Whether the project has a signature that an earlier reader made. */
bool signatures_any_inherited(struct db *db, int64_t project_id);

/* Counts a stored failure for its signature. */
void signature_count(struct db *db, int64_t failure_id);
/* Takes that back. Call signature_recount() when the last such failure has left the signature. */
void signature_uncount(struct db *db, int64_t failure_id);
/* Works out afresh what cannot be subtracted: the impact, dates, line and main test. */
void signature_recount(struct db *db, int64_t signature_id);
/* Takes back a failure that was counted by mistake, at a cost that does not grow with the signature's failures.
 * It needs no recount, and leaves the dates and the line. */
void signature_retract(struct db *db, int64_t failure_id);
/* Adds one signature's counts to another's. Call it before the failures themselves move. */
void signature_transfer_counts(struct db *db, int64_t from_id, int64_t to_id);

void signatures_scrub(struct db *db, const struct db_filter *text, const struct db_filter *json);
/* Fills the full-text index afresh. It keeps no text, so nothing can be taken out of it otherwise. */
void signatures_index_again(struct db *db);
