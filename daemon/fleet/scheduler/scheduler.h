/* Keeps running hunts supplied with jobs. All its state is in the database, so a restart resumes where it
 * was.
 *
 * Out:   driver.c takes one step of a hunt. It gives the planner a problem (search.c) and the evidence (evidence.c),
 *        stores its belief (belief.c), and turns its probes into jobs (enqueue.c), which queue.c leases to workers.
 * Back:  results.c takes a job's result, has its output read (runs.c), and stores an observation and the
 *        failures. */
#pragma once

#include "daemon/common/app/app.h"

/* In place of a local hunt's id: every hunt that is not local. */
enum { SCHEDULER_FLEET = 0 };

struct scheduler;

/* The caller holds the matching claim of daemon/common/store/owner.h. */
int scheduler_start(struct scheduler **out, struct app *app, int64_t local_hunt, struct error *err);
/* Accepts NULL. */
void scheduler_stop(struct scheduler *scheduler);
