/* Runs commands, one at a time: with no terminal, /dev/null as input, default signals and bounded output.
 * When a command ends, every process that it started is gone. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Everything is borrowed. */
struct command {
    char **argv, **env;
    const char *folder;      /* NULL for ours */
    const char *stdout_path; /* NULL to keep it with standard error */
    double timeout_s;        /* 0 for none */
    int nice;
    bool pinned; /* to cores */
    cpu_set_t cores;
};

struct outcome {
    int exit_code; /* -1 if it did not exit */
    int signal;
    bool timed_out;
    bool was_terminated; /* all of our processes got SIGTERM, which it may have caught */
    int start_errno;     /* why it never started */
    double seconds;
    int64_t peak_bytes; /* in memory, of its largest process */
};

struct runner;

/* While *cancel (may be NULL) is set, commands are killed and waits end. secrets is borrowed, and is for
 * runner_environment(). */
int runner_new(struct runner **out, const atomic_bool *cancel, const char *const *secrets, struct error *err);
void runner_free(struct runner *runner);
/* What its commands may inherit: see environment_inherited(). Free with g_strfreev(). */
char **runner_environment(const struct runner *runner);
/* Fails if the command was cancelled or never started; only then is out->start_errno set. */
int runner_run(struct outcome *out, struct runner *runner, const struct command *command, struct error *err);
/* For commands that must work: fails unless it exits 0, with the end of its output as the message. */
int runner_check(struct runner *runner, const struct command *command, struct error *err);
const struct outcome *runner_outcome(const struct runner *runner);
/* The start and the end of the last command's output, as UTF-8. Free with g_free(). */
char *runner_output(const struct runner *runner);
/* Fills *err with how the last command ended and its last lines, and returns -1. */
int runner_explain(const struct runner *runner, struct error *err);

/* Sleeps; fails at once when cancelled. */
int runner_pause(struct runner *runner, int ms, struct error *err);
const atomic_bool *runner_cancel_flag(const struct runner *runner);
/* From any thread: has the runner look at its cancel flag now. */
void runner_wake(struct runner *runner);
