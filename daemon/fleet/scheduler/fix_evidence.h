/* The hunted failure can stop without a fix: its test may fail in another form, or no longer run. A hunt that
 * verifies or seeks a fix therefore reads more into each observation. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

/* Revises the trial of an observation, and sets search->absence if it shows that the test does not run. */
void fix_evidence_revise(struct plan_trial *trial, struct search *search, struct db *db,
                         int64_t observation_id);
/* Sets search->test_change. */
void fix_evidence_check_source(struct search *search, struct db *db);
