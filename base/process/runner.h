/* Runs commands, one at a time: with no terminal, /dev/null as input, default signals and bounded output.
 * When a command ends, every process that it started is gone. */
#pragma once

#include <stdatomic.h>

#include "base/process/supervisor.h"

struct runner;

/* While *cancel (may be NULL) is set, commands are killed and waits end. secrets is borrowed, and is for
 * runner_environment(). */
int runner_new(struct runner **out, const atomic_bool *cancel, const char *const *secrets, struct error *err);
/* Starts its supervisor now, which the first command would otherwise do. */
int runner_start(struct runner *runner, struct error *err);
void runner_free(struct runner *runner);
/* Starts the sandbox in which commands that are marked as sandboxed run, in place of any earlier one. */
int runner_open_sandbox(struct runner *runner, const struct sandbox_spec *spec, struct error *err);
/* A sandbox also ends if its supervisor is killed. */
bool runner_has_sandbox(const struct runner *runner);
void runner_close_sandbox(struct runner *runner);
/* Mounts or removes an overlay in the sandbox. */
int runner_mount(struct runner *runner, const struct overlay *overlay, struct error *err);
/* What its commands may inherit: see environment_inherited(). Free with g_strfreev(). */
char **runner_environment(const struct runner *runner);
/* Fails if the command was cancelled or never started; only then is out->start_errno set. */
int runner_run(struct outcome *out, struct runner *runner, const struct process_spec *command,
               struct error *err);
/* For commands that must work: fails unless it exits 0, with the end of its output as the message. */
int runner_check(struct runner *runner, const struct process_spec *command, struct error *err);
const struct outcome *runner_outcome(const struct runner *runner);
/* The start and the end of the last command's output, as UTF-8. Free with g_free(). */
char *runner_output(const struct runner *runner);
/* The JSON of a struct trace_report, if the last command was traced; otherwise empty. */
const char *runner_trace_report(const struct runner *runner);
/* Fills *err with how the last command ended and its last lines, and returns -1. */
int runner_explain(const struct runner *runner, struct error *err);

/* Sleeps; fails at once when cancelled. */
int runner_pause(struct runner *runner, int ms, struct error *err);
const atomic_bool *runner_cancel_flag(const struct runner *runner);
/* Makes the runner look at its cancel flag now. Any thread may call it. */
void runner_wake(struct runner *runner);
