/* A hunt's row and its life.
 *
 *   running -> finished   the planner gave a verdict
 *           -> failed     it cannot go on; the note says why
 *           -> cancelled  by a person
 *   any of those -> running, with every observation kept
 *
 * Its spec is fixed when it is created, but for "new" and "old", which become full ids when it first runs:
 *   source, build, test   as in a job (docs/worker-protocol.md), before stress is applied; source.carry and
 *                         source.patch_file say where the user's own files came from
 *   neighbours            argv that runs the test among its neighbours
 *   profile               core/profile/profile.h
 *   scenario, stress      settings that build and test already have
 *   new, old              the revision at the new end, and a list of them for the old end
 *   pinned                those are full ids, which the daemon's clone has
 *   guess_from            a failure's id, if the old end is a guess; should it be wrong, the hunt starts over
 *   match                 a hit is a failed run that prints this
 *   keys                  the first of these signatures to be seen is the hunted one; absent for any
 *   test_name, job_name   as CI gave them
 *   labels, build_on      which workers may run and build
 *   minimise, measure_runs, jobs
 *   environment           whatever else the results depend on, in any form
 *   isolation             variables that keep the test on the checkout's own code */
#pragma once

#include "core/plan/plan.h"
#include "daemon/common/store/db.h"

/* In order of precedence; a local hunt has workers of its own. */
enum hunt_origin { ORIGIN_LOCAL, ORIGIN_PERSON, ORIGIN_AUTOMATIC, ORIGIN_NIGHTLY };

/* Borrows everything. */
struct hunt_order {
    int64_t project_id;
    const char *cluster_id; /* NULL to hunt whatever fails first */
    enum plan_goal goal;
    enum hunt_origin origin;
    const char *platform;
    const json_t *spec;
    double budget_seconds;
    bool fresh; /* shares no observations with earlier hunts */
};

const char *hunt_goal_name(enum plan_goal goal);
int hunt_goal_parse(enum plan_goal *out, const char *name, struct error *err);
bool hunt_fails_at_old_end(const char *goal);
/* The commit that is known to fail, or NULL for a working tree. ends has "old" and "new", as a spec does. */
const char *hunt_failing_end(const char *goal, const json_t *ends);

/* A local hunt that asks what an earlier one asked is that one, resumed. */
int64_t hunt_create(struct db *db, const struct hunt_order *order);
/* Runs again with this budget in all. */
void hunt_resume(struct db *db, int64_t id, double budget_seconds);
/* For a hunt that is about to fail, since the project's branches do not have one of its ends. */
void hunt_note_missing(struct db *db, int64_t id, const char *revision);
/* state is "finished", "failed" or "cancelled". Does nothing unless the hunt is running. */
void hunt_end(struct db *db, int64_t id, const char *state, const char *note);
