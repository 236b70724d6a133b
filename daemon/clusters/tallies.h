/* What is counted as failures arrive, so that no query has to count them: schema/migrations/004_history.sql.
 *
 * A signature's failures are those in CI and in nights; those that hunts sought are its rerun failures.
 * Its impact is its failures, each losing half its weight in a week. It is stored as
 * ln(sum(exp(day * IMPACT_DECAY_PER_DAY))), which does not change as time passes. */
#pragma once

#include "daemon/common/store/db.h"

#define IMPACT_DECAY_PER_DAY (G_LN2 / 7)

/* Whether a hunt went looking for the failure f, which neither CI nor a night does. */
#define WAS_HUNTED "(f.report_id IS NULL AND NOT f.on_branch)"

/* The branch of the night that met the failure f, or NULL. */
#define NIGHTS_BRANCH                                                                        \
    "(SELECT n.branch FROM observations o CROSS JOIN night_cells c ON c.hunt_id = o.hunt_id" \
    " CROSS JOIN nights n ON n.id = c.night_id WHERE o.id = f.observation_id)"

/* The branches or arches under which place_tallies may have a signature. */
#define TALLIED(signature, facet)                                                                           \
    "SELECT '' UNION ALL SELECT +value FROM tallies WHERE signature_id = " signature " AND facet = '" facet \
    "'"

/* Counts a stored failure in each of the roll-ups: once if change is 1, and once less if it is -1. */
void tallies_count(struct db *db, int64_t failure_id, int change);
/* Moves all that was ever counted for one signature to another, failures that retention has deleted included. */
void tallies_transfer(struct db *db, int64_t from_id, int64_t to_id);
void tallies_drop_empty(struct db *db, int64_t signature_id);
