/* What the files of commits say about a hunt. */
#pragma once

#include "daemon/hunts/axes/history.h"

/* Marks the commits that change one of files, which are paths as a log on some other machine spelled them. */
void commits_mark_suspects(struct history *history, git_repository *repo, const json_t *files);
