/* Keeps a job's commands from changing what is the user's: their tree, and their Python environments. */
#pragma once

#include "worker/task/task.h"

/* Prepares the slot's workspace. It comes before the build, and does nothing for a folder that is used as it stands. */
int guard_prepare(const struct task *task, struct error *err);
/* For a checkout that is about to be built. */
int guard_make_stand_ins(const struct task *task, struct error *err);
/* Whether the job's commands on this host run in the sandbox. */
bool guard_has_sandbox(const struct task *task);
