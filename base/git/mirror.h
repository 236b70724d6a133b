/* heisen's own bare clone of a repository, made and updated by the git program with the host's credentials. */
#pragma once

#include "base/process/runner.h"

/* Free with g_free(). */
char *mirror_path(const char *cache_dir, const char *repository);
/* Clones or fetches repository (a URL or a path), with its branches as refs/heads and its tags. With a commit,
 * fetches that too, wherever it is. Safe beside other threads and processes. Fails with ERR_TRANSIENT. */
int mirror_fetch(struct runner *runner, const char *cache_dir, const char *repository, const char *commit,
                 struct error *err);
