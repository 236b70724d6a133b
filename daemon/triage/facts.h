/* What an issue may say about a cluster. None of it comes from a local hunt. */
#pragma once

#include "daemon/hunts/view.h"
#include "daemon/triage/sync.h"

/* Where a test ran. Any of it may be unknown. */
struct run_context {
    const char *job, *url, *commit, *platform;
    const json_t *stress;
    bool emulated;
};

struct typical_failure {
    const char *signature, *excerpt, *test, *package;
    const json_t *files;
    struct run_context context;
    struct signature_parts {
        const json_t *expression, *message, *type, *frames;
    } parts;
};

enum count_kind { COUNT_TEST, COUNT_BRANCH, COUNT_ARCH, COUNT_SCENARIO };

/* The failures of one test, branch, arch or scenario. */
struct failure_count {
    enum count_kind kind;
    const char *name; /* or NULL */
    int64_t failures;
    int64_t names; /* how many of its kind there are, including those that are not listed */
};

struct recent_failure {
    const char *day;
    struct run_context context;
};

struct facts {
    const char *id;
    char *page; /* its address, or NULL */
    struct typical_failure example;
    int64_t failures;
    const char *first_day, *last_day;
    GArray *counts;              /* struct failure_count: the largest few of each kind, in that order */
    GArray *latest;              /* struct recent_failure */
    struct hunt_view blamer;     /* the hunt that says when it began; its id is 0 if there is none */
    struct hunt_view reproducer; /* the newest hunt with a command, likewise */
    json_t *rates;               /* of all its hunts */

    /* These own the text. */
    json_t *example_row, *hunt_views;
    struct db_result *total_row, *count_rows, *latest_rows;
};

void facts_gather(struct facts *out, struct db *db, const struct sync *sync, const char *cluster_id);
void facts_clear(struct facts *facts);
