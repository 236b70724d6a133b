/* The daemon's scheduler and a worker, inside a command's own process. */
#pragma once

#include "daemon/common/app/app.h"
#include "daemon/fleet/scheduler/scheduler.h"

struct engine;

/* Runs one local hunt, resumed with this budget in all. Given SCHEDULER_FLEET and no budget, it stands in for a
 * daemon and its fleet, and fails with ERR_CONFLICT if a daemon is serving the database. */
int engine_start(struct engine **out, struct app *app, int64_t local_hunt, double budget_seconds, int slots,
                 struct error *err);
/* Returns when the hunt has ended, or after timeout_ms. */
int engine_wait(struct engine *engine, int64_t hunt_id, int64_t timeout_ms, struct error *err);
/* A local hunt that is still running is cancelled, and keeps what it measured. Accepts NULL. */
void engine_stop(struct engine *engine);

/* Cancels the local hunts whose commands were killed. */
int engine_clear_abandoned(struct store *store, struct error *err);
