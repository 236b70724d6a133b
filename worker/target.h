/* Runs a job's test through its launcher. */
#pragma once

#include "worker/job.h"

/* Whether the test runs on a machine that does not see our files. */
bool target_is_remote(const struct job *job);
/* Copies the build to a remote target, unless it is there. */
int target_deploy(struct job *job, struct error *err);
/* Copies what the last run wrote on a remote target into the slot's temporary folder. */
int target_collect(struct job *job, struct error *err);
/* Like runner_run(). *output, which is set only for a remote run, is to be freed with g_free(). */
int target_run(struct outcome *out, char **output, struct job *job, const struct command *test,
               struct error *err);
