/* Carries a build from the worker that made it, through the daemon, to those that run it. */
#pragma once

#include "worker/task/task.h"

/* Packs and uploads build.outputs, if the job asks for that, and names them in the result. */
int outputs_publish(struct task *task, struct error *err);
/* Fills task->checkout with build.fetch. */
int outputs_fetch(struct task *task, struct error *err);
