/* The table `quarantines`. One excuses a cluster or a test in `check`, until a person lifts it, reruns verify a fix, or
 * its time is up. It changes nothing else: its failures are still counted, hunted and filed. */
#pragma once

#include "base/record.h"
#include "daemon/common/store/db.h"

enum { QUARANTINE_MAX_DAYS = 90, QUARANTINE_MAX_TEXT_BYTES = 500, QUARANTINE_MAX_IN_FORCE = 1000 };

/* As the API shows it. It borrows from its JSON. */
struct quarantine {
    int64_t id;
    const char *cluster; /* after any merges; NULL if it is of a test */
    const char *test, *reason, *by;
    const char *until; /* the day on which it expires, in UTC */
};

struct quarantine quarantine_decode(const json_t *view);

/* A cluster that is not merged, or else a test. */
struct quarantine_subject {
    int64_t project_id;
    const char *cluster_id;
    int64_t test_id;
};

struct quarantine_order {
    struct quarantine_subject subject;
    const char *reason, *by;
    double seconds;
    bool automatic;
};

/* Replaces any that the subject has. */
int quarantine_begin(int64_t *id, struct db *db, const struct quarantine_order *order, struct error *err);
/* ERR_NOT_FOUND if the subject has none. */
int quarantine_lift(struct db *db, const struct quarantine_subject *subject, const char *by,
                    struct error *err);
/* Whether quarantines_end_due() has work. */
bool quarantines_are_due(struct db *db);
/* Records the end of those whose time is up, or whose fix is verified. */
void quarantines_end_due(struct db *db);

/* Each gives the id of one that is in force, or 0. */
int64_t quarantine_of_cluster(struct db *db, const char *cluster_id);
int64_t quarantine_of_test(struct db *db, int64_t test_id);
/* The test's own, or else that of a cluster whose main test it is. */
int64_t quarantine_naming_test(struct db *db, int64_t test_id);

/* NULL for 0. */
json_t *quarantine_view(struct db *db, int64_t id);
/* The views of those in force, oldest first. project may be NULL. */
json_t *quarantines_list(struct db *db, const char *project, int64_t after, int64_t limit);
/* The names of the tests that those in force name. */
json_t *quarantines_tests(struct db *db, const char *project);
