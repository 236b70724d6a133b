/* Starts a process that is traced from its first instruction. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* As fork(). The child must go on to exec or exit. The parent gets it stopped after its exec, with *notices set, or
 * with *notices at -1 if it has exited. On failure there is no child. */
pid_t launch_fork(int *notices, struct error *err);
