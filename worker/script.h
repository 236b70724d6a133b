/* The shell lines that a launcher sends to a remote target. Whatever came from a job is quoted. Free each
 * with g_free(). */
#pragma once

#include "worker/job.h"

/* Where the job's build goes on the target. */
char *script_target(const struct job *job);
/* Prints the build's id if the target has the build; otherwise leaves an empty folder for it. */
char *script_prepare(const struct job *job);
/* Records that the target has the build. */
char *script_stamp(const struct job *job);
/* Runs the test, clears up, and prints a last line of run_id, a space and the exit status. */
char *script_run(const struct job *job, char **argv, const char *run_id);
/* Kills whatever the run left, and removes its temporary folder. */
char *script_clear(const struct job *job, const char *run_id);
