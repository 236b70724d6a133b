/* Starts Windows programs through cmd. Only it can print their whole exit status: Wine keeps its last byte, and so
 * does a POSIX shell. */
#pragma once

#include "worker/task/task.h"

/* The variables from which cmd takes the test's command line, and the folder for TEMP and TMP. */
#define WINDOWS_COMMAND "HEISEN_COMMAND"
#define WINDOWS_TEMP "HEISEN_TEMP"

/* Whether the task is for Windows, and program is one of its programs or batch files. */
bool windows_runs(const struct task *task, const char *program);
/* The value of WINDOWS_COMMAND. Fails if an argument cannot be given to a batch file. Free with g_free(). */
int windows_command_line(char **out, char **argv, struct error *err);
/* The words that run it, and then print label and its exit status. Free with g_strfreev(). */
char **windows_shell(const char *label);
bool windows_never_started(const char *program, int exit_code);
/* Makes a crash under Wine end as on Windows. Its debugger would wait in a dialog, or print what CI never did. Takes
 * env, as g_environ_setenv() does. */
char **windows_without_debugger(char **env);
