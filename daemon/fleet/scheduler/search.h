/* A hunt as its planner sees it: the problem, read once from git and the database, and the evidence so far. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"
#include "daemon/hunts/history/history.h"

struct search {
    int64_t hunt_id;
    json_t *spec;
    git_repository *repo; /* NULL for a working tree */
    struct history history;
    struct plan_problem problem;
    struct planner *planner;
    GPtrArray *hosts; /* names, by index */

    /* Observations are only ever added, so they are read once, until the clusters change. */
    GArray *trials; /* struct plan_trial */
    int64_t last_observation;
    char *hunted_signatures;
    int64_t example_count; /* a new kind of run can change what earlier observations mean */

    /* For a hunt that verifies or seeks a fix. */
    GTree *checked_names; /* of tests that were looked for in the source */
    bool test_removed;    /* the hunted test's name has gone from the new end */
    char *absence;        /* why the test does not run there, although the command passes; or NULL */
};

/* hunt is the hunt's row. For the fleet this fetches the repository: ERR_TRANSIENT if that fails. */
int search_open(struct search **out, struct app *app, const struct config *config, const json_t *hunt,
                const atomic_bool *cancel, struct error *err);
/* Accepts NULL. */
void search_close(struct search *search);
int search_host_index(struct search *search, const char *host);
/* NULL for PLAN_NONE. */
const char *search_host_name(const struct search *search, int index);
/* Where the first hit was, or PLAN_NONE. */
int search_failing_host(const struct search *search);
