#pragma once

#include "daemon/hunts/history/history.h"

/* Marks the commits that change one of files, which are paths as a log on some other machine spelled them. */
void suspects_mark(struct history *history, git_repository *repo, const json_t *files);
