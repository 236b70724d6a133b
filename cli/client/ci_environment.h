#pragma once

#include "base/json.h"

/* Inside a job of GitHub or Gitea Actions, GitLab, Azure Pipelines or Jenkins: the report's commit, branch,
 * job, run, attempt, url and pull_request, as far as its variables tell. Elsewhere, an empty object. */
json_t *ci_environment_origin(void);
/* The branch that a pull request or a merge queue is for, or NULL. branch is the job's own. */
json_t *ci_environment_base(const char *branch);
/* That of the repository, or NULL. */
json_t *ci_environment_default_branch(void);
