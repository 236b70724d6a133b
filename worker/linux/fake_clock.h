/* Gives a test a faster or shifted clock, by preloading the host's libfaketime. */
#pragma once

#include "base/job.h"
#include "base/process/supervisor.h"

bool fake_clock_is_wanted(const struct job_pressure *wanted);
/* Fails if the library is missing, or if the command names a program that it would not reach or would break. */
int fake_clock_check(const struct process_spec *command, struct error *err);
/* The command's environment for a run that starts now. Free with g_strfreev(). */
char **fake_clock_environment(const struct process_spec *command, const struct job_pressure *wanted);
/* Fails if a run's output shows that the library kept a program from starting. */
int fake_clock_check_output(const char *output, struct error *err);
