/* What the target branch has seen lately. The job under check may have been ingested already, and is left out. So is
 * any other try at its commit. */
#pragma once

#include "daemon/common/git/repo.h"
#include "daemon/intake/reports/intake.h"

/* The branches whose past a job is judged by. A branch that is not the project's is never one of them, or its second
 * push would excuse its first. */

/* What a job says of its branches. Any may be NULL. */
struct branch_hints {
    const char *chosen;         /* by a person, and taken as it is */
    const char *base;           /* of the pull request or the merge queue */
    const char *default_branch; /* of the repository */
};

struct target_branches {
    json_t *globs;
    bool is_own;        /* the job tested a commit of that branch itself */
    bool takes_unnamed; /* reports that name no branch count too */
    bool is_first;      /* it includes the branch that a night runs by default */
    bool is_all;        /* it includes all of the project's branches */
};

/* project is its configuration, or NULL. The caller releases globs. */
struct target_branches target_branches_choose(const struct project *project,
                                              const struct report_origin *origin, struct branch_hints hints);

enum { PAST_DAYS = 30, PAST_STEADY_FAILURES = 3 };

struct past {
    struct db *db;
    const struct report_origin *origin;
    const struct target_branches *target;
    int64_t since;
    GPtrArray *results;          /* struct db_result, which lend every string below */
    GTree *job_runs;             /* by job */
    const struct config *config; /* set by a caller that needs past_clone() */
    git_repository *clone;
};

struct past_failure {
    const char *test, *package, *platform, *job; /* or NULL */
    const char *run;                             /* names one run of one job, or of a night's cell */
    const char *parts;                           /* their digests, or NULL if they are not known */
    int64_t attempt;
    bool nightly;
    bool steady; /* its night's cell ran with no stress, and never passed */
};

struct past_run {
    const char *run, *platform;
    int64_t last_attempt;
    bool failed;
    bool blind; /* it failed outside any test, so its tests may not have run */
};

struct test_record {
    int64_t passes;
    bool steady; /* its last few runs all failed */
};

void past_init(struct past *past, struct db *db, const struct report_origin *origin,
               const struct target_branches *target);
void past_clear(struct past *past);
/* The daemon's clone of the project, as it was last fetched; or NULL. It is lent. */
git_repository *past_clone(struct past *past);
/* struct past_failure, the newest first. The caller frees the array. */
GArray *past_failures(struct past *past, const char *cluster);
/* The same for what the cluster had shown when the quarantine began, on any branch and in pull requests. */
GArray *past_quarantined(struct past *past, const char *cluster, int64_t quarantine_id);
/* struct past_run, the newest first. The array is lent. job may be NULL. */
const GArray *past_runs(struct past *past, const char *job);
/* Only result files list passes. */
struct test_record past_test_record(const struct past *past, int64_t test_id, const char *platform);
/* How many earlier attempts of the job under check showed the cluster in that test. */
int64_t past_attempts(const struct past *past, const char *cluster, const char *test);
