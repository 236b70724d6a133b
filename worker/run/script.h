/* The shell lines that a launcher sends to a remote target. Whatever came from a job is quoted. Free each
 * with g_free(). */
#pragma once

#include "worker/run/launcher.h"
#include "worker/task/task.h"

enum { SCRIPT_MAX_COLLECTED_BYTES = 64 << 20 };

/* Where the job's build goes on the target. */
char *script_target(const struct task *task);
/* HEISEN_RUN, which no other run has at the same time. */
char *script_run_name(const struct task *task);

/* Prints the build's id if the target has the build; otherwise leaves an empty folder for it. */
char *script_prepare(const struct task *task);
/* Records that the target has the build. */
char *script_stamp(const struct task *task);
/* Runs the test, kills what it left, and prints label and the exit status. windows_line is NULL unless argv is
 * from windows_shell(). */
char *script_run(const struct task *task, char **argv, const char *windows_line, const char *label);
char *script_kill(const struct task *task);
/* Prints a tar archive of what the last run wrote in its temporary folder, or in the folder where it ran. */
char *script_collect(const struct task *task, bool from_tmp);
