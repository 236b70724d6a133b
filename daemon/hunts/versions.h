/* What CI ran with besides the commit, as its reports said: companions' revisions, and variables' values. */
#pragma once

#include "daemon/common/config/project.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/spec.h"

/* From names to versions, of the run in which a failure was seen. Never NULL. */
json_t *versions_of_failure(struct db *db, int64_t failure_id);
/* Makes the spec's failing end run with them. Only what the project declares is taken, since a report is not trusted. */
void versions_apply(struct hunt_spec *spec, const struct project *project, enum plan_goal goal,
                    const json_t *versions);
/* Makes the spec search a variable's values, up to the one that failed. */
int versions_vary(struct hunt_spec *spec, const struct project *project, const char *variable,
                  const json_t *versions, struct error *err);
/* Says how the first CI run with the hunt's failure differs from the run before it; NULL if there are not two such runs.
 * Free with g_free(). */
char *versions_remark(struct db *db, int64_t hunt_id);
