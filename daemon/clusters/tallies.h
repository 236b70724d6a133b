/* What is counted as failures arrive, so that no query has to count them: schema/migrations/004_history.sql.
 *
 * A signature's failures are those in CI and in nights; those that hunts sought are its rerun failures.
 * Its impact is its failures, each losing half its weight in a week. It is stored as
 * ln(sum(exp(day * IMPACT_DECAY_PER_DAY))), which does not change as time passes. */
#pragma once

#include "daemon/common/store/db.h"

#define IMPACT_DECAY_PER_DAY (G_LN2 / 7)

/* Counts a stored failure for its signature. */
void tallies_add(struct db *db, int64_t failure_id);
/* Takes that back. Call tallies_settle() when the last has been removed and has left the signature. */
void tallies_remove(struct db *db, int64_t failure_id);
/* The same for a failure that was counted by mistake, at a cost that does not grow with the signature's failures.
 * It needs no settling, and leaves the dates and the wording. */
void tallies_forget(struct db *db, int64_t failure_id);
/* Adds all that was ever counted for one signature to another, failures that retention has deleted included. Call it
 * before the failures themselves move. */
void tallies_transfer(struct db *db, int64_t from_id, int64_t to_id);
/* Works out afresh what cannot be subtracted: the impact, dates, wording and main test. */
void tallies_settle(struct db *db, int64_t signature_id);
