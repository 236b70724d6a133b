/* Turns probes into jobs. `hunt` is a hunt's row, as driver.c reads it. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

/* A job that has not started is planned anew whenever there is news. One whose build is under way stays. */
#define JOB_HAS_STARTED                                                                          \
    "(faults > 0 OR id IN (SELECT job_id FROM leases) OR (fetches AND (build_key, commit_id) IN" \
    " (SELECT b.build_key, b.commit_id FROM jobs b WHERE b.kind = 'build' AND b.lease IS NOT NULL)))"

/* What a worker needs to run the hunt's test or, with for_build, to make its build outputs. NULL if it has
 * none. */
json_t *job_needs(const json_t *hunt, bool for_build);
/* Free with g_free(). */
char *job_build_key(const json_t *hunt, const json_t *spec, const json_t *recipe);
/* Removes the jobs that have not started. */
void jobs_withdraw(struct db *db, int64_t hunt_id);
/* Has those hunts plan again whose jobs wait in vain: for a host that has gone or is at fault, or for a build that
 * was withdrawn. */
void jobs_replan_stranded(struct db *db);
void job_queue(struct db *db, const struct search *search, const json_t *hunt,
               const struct plan_probe *probe);
/* Queues a build for each of the hunt's jobs that waits for outputs which nobody is making. */
void jobs_queue_builds(struct db *db, const json_t *hunt);
