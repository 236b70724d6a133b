#pragma once

#include "daemon/common/app/app.h"

/* Turns a job's result (docs/worker-protocol.md) into an observation. *counted is false if the job already
 * had one. *message is the result's, with no secrets, or NULL; the caller frees it. */
int result_accept(bool *counted, json_t **message, struct app *app, const struct config *config,
                  int64_t job_id, const json_t *body, struct error *err);
