/* A repository's submodules, read from its commits and without a checkout. */
#pragma once

#include "daemon/common/git/repo.h"

struct submodule_move {
    char *path;
    char old[GIT_OID_HEXSZ + 1], new[GIT_OID_HEXSZ + 1];
};

/* Those that both commits have, at different commits of their own. Free with g_array_unref(). */
GArray *submodules_moved(git_repository *repo, const char *old, const char *new);
bool submodule_is_at(git_repository *repo, const char *commit, const char *path, const char *id);
/* Opens the user's clone of it if that has the wanted commit, and otherwise fetches heisen's own. `repository` is where
 * repo came from. */
int submodule_open(git_repository **out, git_repository *repo, const char *repository, const char *commit,
                   const char *path, const char *wanted, const struct config *config,
                   const atomic_bool *cancel, struct error *err);
