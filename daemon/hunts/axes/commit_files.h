/* What the files of commits say about a hunt. */
#pragma once

#include "daemon/hunts/axes/history.h"

/* Marks the commits that change one of files, which are paths as a log on some other machine spelled them. */
void commits_mark_suspects(struct history *history, git_repository *repo, const json_t *files);
/* True if a file at the commit old has the name as a whole word, and none at the commit new does. That happens to
 * a test's name when it is deleted or renamed. */
bool commits_remove_name(git_repository *repo, const char *old, const char *new, const char *name);
