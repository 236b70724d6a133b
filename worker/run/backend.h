/* Where and how a test runs. batch.c decides what to run and what each run means; a back end only runs it. */
#pragma once

#include "worker/task/task.h"

struct test_run {
    struct outcome outcome;
    char *output; /* NULL while the slot's runner still has it; the caller frees it */
};

/* Only run is required. An error is a fault of the host, unless the back end calls task_absent() or the like. */
struct backend {
    /* Once for a job, after its build. */
    int (*prepare)(struct task *task, struct error *err);
    /* Runs the test once. A test that fails is no error. */
    int (*run)(struct test_run *run, struct task *task, const struct process_spec *test, struct error *err);
    /* After a run that timed out or met an error: kills what the runner could not reach. */
    int (*kill)(const struct task *task, struct error *err);
    /* Puts what the last run wrote in the slot's temporary folder, if it is not on this host already. */
    int (*collect)(struct task *task, struct error *err);
    bool is_remote; /* it applies the test's env and host pressure itself, on another machine */
};

extern const struct backend backend_here;
/* Through a launcher whose target sees this host's files, such as an emulator; and through one to another machine. */
extern const struct backend backend_launcher, backend_remote;
