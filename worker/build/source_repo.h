/* The repository that checkouts borrow objects from: a mirror or, inside heisen, the user's own. */
#pragma once

#include "base/job.h"
#include "base/process/runner.h"

struct source_repo {
    /* Set by the owner, and borrowed. */
    struct runner *runner;
    const char *cache_dir, *scratch;
    bool may_borrow;

    char *repository;
    char *git_dir;
    bool is_local;
    char *tags;          /* as a packed-refs file */
    GString *config;     /* how to reach what the repository lacks, as a git configuration */
    GString *submodules; /* likewise: the user's own clones of its submodules */
};

/* Points repo at a repository that holds a job's source. ERR_FORBIDDEN: the commit is on none of its branches. */
int source_repo_find(struct source_repo *repo, const struct job_source *source, struct error *err);
void source_repo_clear(struct source_repo *repo);
