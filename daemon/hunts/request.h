/* Hunts for the fleet. Their commands come from the configuration alone; a failure only supplies names. */
#pragma once

#include "daemon/hunts/commands.h"
#include "daemon/hunts/hunts.h"

/* Borrows everything. Only cluster_id, goal and origin are required. */
struct hunt_request {
    const char *cluster_id;
    enum plan_goal goal;
    enum hunt_origin origin;
    int64_t failure_id;    /* the failure to start from; by default, the newest in a report */
    const char *platform;  /* by default, that failure's */
    const char *old, *new; /* by default, the failing end is where it was seen, and the other is open */
    double budget_seconds;
    bool fresh;
    bool pull_request; /* a person vouches for new, a full commit id, wherever it is */
    const char *vary;  /* a variable of the project, whose values to search instead of commits */
};

/* A hunt for a culprit also starts one on each of the project's other platforms, to measure the rate there.
 * If a hunt for the same culprit or rate is already running, *id is that one. */
int hunt_request(int64_t *id, struct db *db, const struct config *config, const struct hunt_request *request,
                 struct error *err);
/* A new spec that says how to build and run the named test. The caller adds the rest, and clears it. */
int hunt_fleet_spec(struct hunt_spec *spec, const struct config *config, const struct project *project,
                    const struct test_names *names, struct error *err);
/* The platform on which to hunt a failure that was seen on asked, which may be NULL. Free *out with g_free(). */
int hunt_choose_platform(char **out, const struct project *project, const char *asked, struct error *err);
