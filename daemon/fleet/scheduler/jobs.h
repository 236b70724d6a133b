/* Turns probes into jobs. `hunt` is a hunt's row, as driver.c reads it. */
#pragma once

#include "daemon/fleet/scheduler/search.h"
#include "daemon/hunts/jobs.h"

/* What a worker needs to run the hunt's test or, with for_build, to make its build outputs. NULL if it has
 * none. */
json_t *job_needs(const json_t *hunt, bool for_build);
/* Free with g_free(). */
char *job_build_key(const json_t *hunt, const json_t *spec, const json_t *recipe);

/* Has those hunts plan again whose jobs wait in vain: for a host that has gone or is at fault, or for a build that
 * was withdrawn. */
void jobs_replan_stranded(struct db *db);
void job_queue(struct db *db, const struct search *search, const json_t *hunt,
               const struct plan_probe *probe);
/* Queues a build for each of the hunt's jobs that waits for outputs which nobody is making. */
void jobs_queue_builds(struct db *db, const json_t *hunt);
