/* Tells a pipeline which of its failures are known flakes. When in doubt, a failure is new. */
#pragma once

#include "daemon/intake/check/past.h"
#include "daemon/intake/reports/explain.h"

/* A failure of the job under check. */
struct checked_failure {
    struct explained_failure given;
    /* Filled by check_failures(). The cluster is found from the key, so that a caller learns nothing of other projects. */
    char *cluster, *issue; /* or NULL */
    int64_t test_id;
    char *stored_name; /* of the test, however the job spelled it; or NULL */
    bool known;
    char *reason;
    json_t *quarantine; /* the view of the one that excuses it, or NULL */
};

/* failures come from all of a job's files. */
void check_failures(struct checked_failure *failures, size_t count, struct db *db,
                    const struct config *config, const struct report_origin *origin,
                    const struct target_branches *target);
void checked_failure_clear(struct checked_failure *failure);

/* In how many of the branch's runs an open cluster failed as it last did: in one test, job and platform. 0 unless it has
 * also gone away in between. */
int check_flaky_runs(struct db *db, const struct project *project, const char *cluster_id,
                     const char *branch);
