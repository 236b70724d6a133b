/* A hunt as its planner sees it: the problem, read once from git and the database, and the evidence so far. */
#pragma once

#include <stdatomic.h>

#include "daemon/app.h"
#include "daemon/history/history.h"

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
