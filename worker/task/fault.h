/* Tells a fault of the host from a fault of the commit. Each check fails if the host is to blame. */
#pragma once

#include "worker/task/task.h"

/* Call before each build or run. */
void fault_watch(struct task *task);
/* Whether the job's disks are full, so that even a pass means nothing. */
int fault_check_space(struct task *task, struct error *err);
/* For a build that failed. */
int fault_check_build(struct task *task, const struct outcome *outcome, const char *output,
                      struct error *err);
/* For a run that failed. Only what the worker measures counts: a test may print anything, and die in any way. */
int fault_check_run(struct task *task, const struct outcome *outcome, struct error *err);
/* Whether a fault of the host, which gave this message, came from a lack of room on its disk. */
bool fault_is_of_space(struct task *task, const char *message);
