/* Gets a job its build: from the cache, from the daemon's store of outputs, or by making it. */
#pragma once

#include "worker/build/source_repo.h"
#include "worker/task/task.h"

/* Sets task->checkout and task->folder. repo lasts from one of a slot's jobs to the next.
 * Call build_release() even if this fails. */
int build_acquire(struct task *task, struct source_repo *repo, struct error *err);
void build_release(struct task *task);
