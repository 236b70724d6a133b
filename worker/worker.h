/* The worker's loop: one thread for each slot, which leases a job, does it and sends the result. */
#pragma once

#include "worker/task/slot.h"

struct worker;

int worker_start(struct worker **out, struct api_client *client, const struct worker_options *options,
                 struct error *err);
/* Takes no more jobs, and ends each one that it has after its current build or run. */
void worker_drain(struct worker *worker);
/* Whether it has drained. If the daemon turned it away, *err says why; otherwise its code is 0. */
bool worker_has_ended(struct worker *worker, struct error *err);
/* Kills what is running, sends the runs that had finished, joins the threads and frees the worker. */
void worker_stop(struct worker *worker);
/* Fails if the worker was refused or, being embedded, could not hand in a result. */
int worker_check(struct worker *worker, struct error *err);
