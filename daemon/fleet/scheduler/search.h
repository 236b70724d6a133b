/* A hunt as its planner sees it: the problem, which is read once, and the trials so far. */
#pragma once

#include <stdatomic.h>

#include "core/plan/axis.h"
#include "core/profile/profile.h"
#include "daemon/common/app/app.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/spec.h"

struct search {
    int64_t hunt_id;
    struct hunt_spec spec;
    struct axis *axis;
    struct plan_problem problem;
    struct planner *planner;
    GPtrArray *hosts;    /* names, by index */
    GHashTable *places;  /* the cache of places.h */
    json_t *respellings; /* by commit: aliases.h */
    json_t *reverts; /* struct revert: they move the axis's old end, and are kept with the hunt's belief */
    int64_t renumbered_after_job; /* the last job before that, or before the hunt went to another axis */

    /* Observations are only ever added, so they are read once, until the clusters change. */
    GArray *trials; /* struct plan_trial */
    int64_t last_observation;
    char *hunted_signatures;
    int64_t example_count; /* a new kind of run can change what earlier observations mean */

    /* For a hunt that verifies or seeks a fix. */
    GTree *checked_names;         /* of tests that were looked for in the source */
    enum test_change test_change; /* from the old end to the new */
    char *absence;                /* why the test does not run there, although the command passes; or NULL */
};

/* ERR_TRANSIENT if it may work later. */
int search_open(struct search **out, struct app *app, const struct config *config, const struct hunt *hunt,
                const atomic_bool *cancel, struct error *err);
/* Accepts NULL. */
void search_close(struct search *search);
/* What people call a point, and the commit that its jobs check out. Both are NULL for a working tree. */
const char *search_label(const struct search *search, int32_t point);
const char *search_commit(const struct search *search, int32_t point);
/* PLAN_NONE for NULL. */
int search_host_index(struct search *search, const char *host);
/* NULL for PLAN_NONE. */
const char *search_host_name(const struct search *search, int index);
/* Where the first hit was, or PLAN_NONE. */
int search_failing_host(const struct search *search);
