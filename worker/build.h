/* Gets a job its build: from the cache, from the daemon's store of outputs, or by making it. */
#pragma once

#include "worker/job.h"

/* Sets job->checkout and job->folder. Call build_release() even if this fails. */
int build_acquire(struct job *job, struct error *err);
void build_release(struct job *job);
