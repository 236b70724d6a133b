/* Tells a pipeline which of its failures are known flakes. When in doubt, a failure is new. */
#pragma once

#include "daemon/reports/intake.h"

/* failures are as explain_report() gives them, from all of a job's files. target is the branch that the change is
 * for; with NULL, any branch that the project configures. Each failure gains `known` and `reason`, and, if it has a
 * cluster, `issue`. */
void check_failures(json_t *failures, struct db *db, const json_t *project, const struct origin *origin,
                    const char *target);
