/* Hunts for the fleet. Their commands come from the configuration alone; a failure only supplies names. */
#pragma once

#include "daemon/common/config/commands.h"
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
};

/* A hunt for a culprit also starts one on each of the project's other platforms, to measure the rate there.
 * If a hunt like it is running, for a culprit or a rate, *id is that one. */
int hunt_request(int64_t *id, struct db *db, const struct config *config, const struct hunt_request *request,
                 struct error *err);
/* What every spec for the fleet has: how to build and run the named test. */
int hunt_fleet_spec(json_t **spec, const struct config *config, const json_t *project,
                    const struct test_names *names, struct error *err);
/* Where a failure that was seen on asked, which may be NULL, is hunted. Free *out with g_free(). */
int hunt_choose_platform(char **out, const json_t *project, const char *asked, struct error *err);
