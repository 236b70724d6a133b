/* heisen's own bare clone of a repository, made and updated by the git program with the host's credentials. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

/* Clones or fetches repository (a URL or a path) under cache_dir, with its branches as refs/heads and its
 * tags. Safe beside other threads and processes. *path is the bare clone; free it with g_free(). */
int mirror_update(char **path, const char *cache_dir, const char *repository, const atomic_bool *cancel,
                  struct error *err);

struct runner;

/* Where mirror_update() keeps it. Free with g_free(). */
char *mirror_path(const char *cache_dir, const char *repository);
/* mirror_update() for a caller that has a runner. With a commit, fetches that too, wherever it is. */
int mirror_fetch(struct runner *runner, const char *cache_dir, const char *repository, const char *commit,
                 struct error *err);
