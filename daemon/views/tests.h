/* Tests, and how they have fared in CI. */
#pragma once

#include "daemon/common/store/db.h"

/* How often a test fails in CI, outside pull requests. Each row is for one platform, and has hits, passes,
 * rate and interval. Where no pass of the test is known on a platform, rate and interval are null: many
 * projects upload only what failed. */
struct ci_subject {
    int64_t test_id;        /* 0 gives no rows */
    const char *cluster_id; /* a hit is a failure in this cluster; NULL for any failure */
    int64_t first_day;
    const char *arch, *branch; /* or NULL; only for ci_rates_by_platform() */
};

/* 0 if there is no such test. */
int64_t test_find(struct db *db, const char *project, const char *name);
/* Most hits first. */
json_t *ci_rates_by_platform(struct db *db, const struct ci_subject *subject);
/* Adds platforms, days and commits to history. Commits come from the test's latest results. Oldest first. */
void ci_rates_add_history(json_t *history, struct db *db, const struct ci_subject *subject);

/* only is the project to look in. It may be NULL if just one has a test of that name. */
int test_history(json_t **out, struct db *db, const char *only, const char *name, int64_t first_day,
                 struct error *err);
