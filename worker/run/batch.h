/* Runs a job's test again and again, and counts the runs in its result. */
#pragma once

#include "worker/run/backend.h"

/* The runs that finished stay in the result even if this fails. */
int batch_run(struct task *task, const struct backend *backend, struct error *err);
