/* What a starting configuration says about the repository that holds the current folder. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* {repository, branch, top, folder}. repository is the remote, without credentials, or else top. folder leads
 * from top to the current folder, and is absent if they are the same. */
int repository_describe(json_t **out, struct error *err);
