#pragma once

#include "base/json.h"

/* Inside a job of GitHub or Gitea Actions, GitLab, Azure Pipelines or Jenkins: the report's commit, branch,
 * job, run, attempt, url and pull_request, as far as its variables tell. Elsewhere, an empty object. */
json_t *ci_environment_origin(void);
/* The branch that a pull request is for, or NULL. */
const char *ci_environment_target(void);
