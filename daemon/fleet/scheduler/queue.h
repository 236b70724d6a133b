/* Chooses among the waiting jobs, and leases them to workers. */
#pragma once

#include "daemon/common/config/config.h"
#include "daemon/fleet/scheduler/workers.h"

int64_t queue_lease_ms(const struct config *config);
/* Leases the first job in turn that the offer fits. Returns its message, or NULL if there is none. */
json_t *queue_take(struct db *db, const struct config *config, const struct lease_holder *holder,
                   const struct worker_offer *offer);
/* ERR_CONFLICT if the lease is gone. *stop is true if the job's hunt has ended. */
int queue_renew(bool *stop, struct db *db, const struct config *config, int64_t job_id, const char *secret,
                struct error *err);
/* A row with a host's name for each job that is kept for that host, and one with NULL if there are other jobs. */
struct db_result *queue_hosts_to_wake(struct db *db);
/* Frees the jobs of workers that have gone quiet, and replans the hunts whose jobs can no longer start. */
void queue_reclaim(struct db *db, const struct config *config);
