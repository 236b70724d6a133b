/* What a project's `branches` mean, for every part of heisen. They are globs as `git branch --list` reads them:
 * `*` and `?` also match a slash, and `[0-9]` and `[!0-9]` are classes. */
#pragma once

#include "base/json.h"

/* branch is without "refs/heads/". Any other ref, such as a tag, is no branch. */
bool branch_matches(const char *glob, const char *branch);
/* globs is an array. */
bool branches_include(const json_t *globs, const char *branch);
