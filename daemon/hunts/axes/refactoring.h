/* Whether a change of the source accounts for a change in the words of a failure. */
#pragma once

#include "core/signature/likeness.h"
#include "daemon/common/git/repo.h"

/* old and new are commits. files are the paths that the failure names, as a log spelled them. */
bool refactoring_explains(git_repository *repo, const char *old, const char *new,
                          const struct rewording *rewording, const json_t *files);
