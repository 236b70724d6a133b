/* What a job asks of each run besides its command and variables: freezes, a fake clock, Python's switch interval,
 * and the file of tests to run. */
#pragma once

#include "worker/run/backend.h"

/* Once for a job. Fails, as unsupported, if a condition cannot take effect: its runs would be counted under a
 * scenario that they never had. */
int conditions_check(struct task *task, const struct backend *backend, const struct process_spec *test,
                     struct error *err);
/* The back end's run, under those conditions. */
int conditions_run(struct test_run *run, struct task *task, const struct backend *backend,
                   const struct process_spec *test, struct error *err);
