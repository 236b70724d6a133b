/* Tells a pipeline which of its failures are known flakes. When in doubt, a failure is new. */
#pragma once

#include "daemon/intake/check/target.h"

/* A failure of the job under check. Borrows its input. */
struct checked_failure {
    const char *key;
    const char *test, *package, *platform; /* or NULL */
    bool weak, any_test, infrastructure;   /* as in struct failure */
    int64_t passed, failed;                /* how often its test did, in its file */
    /* Filled by check_failures(): */
    char *cluster, *issue; /* or NULL */
    int64_t test_id;
    char *stored_name; /* of the test, however the job spelled it; or NULL */
    bool known;
    char *reason;
};

/* failures come from all of a job's files. */
void check_failures(struct checked_failure *failures, size_t count, struct db *db,
                    const struct report_origin *origin, const struct target_branches *target);
void checked_failure_clear(struct checked_failure *failure);
