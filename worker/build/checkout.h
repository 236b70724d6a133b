/* Puts a job's source in a folder of heisen's own. It runs git as seldom as it can, since this
 * happens at every new commit. */
#pragma once

#include "worker/build/source_repo.h"
#include "worker/cache/cache.h"

/* ERR_CONFLICT: the commit itself is to blame. */
int checkout_commit(const char *path, const struct source_repo *repo, const struct job_source *source,
                    enum checkout_start start, struct error *err);
/* Applies source.patch, then writes source.files. ERR_CONFLICT: they do not fit this commit. */
int checkout_overlay(const char *path, const struct source_repo *repo, const struct job_source *source,
                     struct error *err);
