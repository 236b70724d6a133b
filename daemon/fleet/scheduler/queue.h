/* Which of the waiting jobs a worker gets. */
#pragma once

#include "daemon/common/store/db.h"
#include "daemon/hunts/jobs.h"

/* A worker's slot that asks for a job. Borrows everything. */
struct applicant {
    const char *worker, *host;
    int64_t slot;
    const json_t *offer;
    bool at_fault; /* in its worker's last job for some project */
};

/* {id, hunt_id, fetches, build_key, commit_id, message}, or NULL. *platform is the one of the applicant's offer
 * that serves it. */
json_t *queue_choose(const json_t **platform, struct db *db, const struct applicant *applicant);
/* A host once for each job that is kept for it, and null once if there are others. */
json_t *queue_hosts_to_wake(struct db *db);
