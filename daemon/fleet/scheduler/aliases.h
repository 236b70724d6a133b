/* Runs a test under the name that it has at each commit. The command is first tried as it is written. */
#pragma once

#include "daemon/fleet/scheduler/search.h"
#include "daemon/hunts/recipe.h"

/* For a job in which no run hit or passed: whether that is because the test has another name at its point, so that the
 * job says nothing. probe is the job's, as stored. */
bool aliases_explain(struct search *search, struct db *db, int32_t point, const json_t *probe);
/* The same, from what is known already. */
bool aliases_explained(const struct search *search, const char *commit, const json_t *probe);
/* Changes the recipe's test for the point, if that is known to be needed, and marks the probe that will be stored. */
void aliases_apply(struct recipe *recipe, json_t *probe, const struct search *search, int32_t point);
/* NULL if no command was changed. Free with g_free(). */
char *aliases_remark(const struct search *search);
