/* Hands jobs to workers.
 *
 * A job waits (no lease), is leased, and goes back to waiting if the lease lapses, its worker leaves, or the
 * host is at fault. It may so run twice; its row goes with the first result, so it counts once. */
#pragma once

#include "daemon/common/config/config.h"
#include "daemon/fleet/scheduler/queue.h"

int64_t lease_length_ms(const struct config *config);
/* Frees what the slot held: its worker has restarted, or never got the reply. */
void lease_give_up(struct db *db, const struct applicant *applicant);
/* The job's message, or NULL if no job fits. */
json_t *lease_take(struct db *db, const struct config *config, const struct applicant *applicant);
/* ERR_CONFLICT if the lease is gone. */
int lease_renew(bool *stop, struct db *db, const struct config *config, int64_t job_id, const char *secret,
                struct error *err);
