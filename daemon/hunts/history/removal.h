/* Whether a name has gone from a repository's files, as that of a test does when it is deleted or renamed. */
#pragma once

#include "daemon/common/git/repo.h"

/* True if a file at the commit old has the name as a whole word, and none at the commit new does. */
bool removal_of_name(git_repository *repo, const char *old, const char *new, const char *name);
