/* Lock files. They exclude threads as well as processes, and end with their holder, however it dies. */
#pragma once

#include "base/process/runner.h"

/* Makes the file and its folder if need be, without locking it. */
int lock_open(int *fd, const char *path, struct error *err);
/* Waits for an exclusive lock, unless the runner is cancelled. */
int lock_take(int *fd, const char *path, struct runner *runner, struct error *err);
/* Accepts -1, and leaves -1. */
void lock_release(int *fd);
