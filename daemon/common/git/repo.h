/* A git repository, read through libgit2. Use one from one thread at a time. */
#pragma once

#include <git2.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "daemon/common/config/config.h"

/* Looks for the repository that holds path. */
int repo_open(git_repository **out, const char *path, struct error *err);
/* Fetches heisen's own clone of repository, and opens it. ERR_TRANSIENT if the fetch fails. */
int repo_fetch(git_repository **out, const struct config *config, const char *repository,
               const atomic_bool *cancel, struct error *err);
/* The same, but also fetches a commit that may be on no branch. commit may be NULL. */
int repo_fetch_commit(git_repository **out, const struct config *config, const char *repository,
                      const char *commit, const atomic_bool *cancel, struct error *err);
/* That clone as it was last fetched. NULL if there is none, or if repository is NULL. */
git_repository *repo_open_clone(const struct config *config, const char *repository);
/* Accepts NULL. */
void repo_close(git_repository *repo);
/* The full id of the commit that rev names. Free with g_free(). */
int repo_resolve(char **id, git_repository *repo, const char *rev, struct error *err);
/* The same, if one of the branches that match globs reaches it. A NULL rev is the first such branch.
 * ERR_NOT_FOUND if there are such branches, but none has it. */
int repo_resolve_on(char **id, git_repository *repo, const char *rev, const json_t *globs, struct error *err);
/* Whether ancestor is commit or comes before it. False if either is unknown. */
bool repo_contains(git_repository *repo, const char *commit, const char *ancestor);
/* The tips of the branches that match globs, in the globs' order. */
json_t *repo_branch_tips(git_repository *repo, const json_t *globs);
/* The first of those branches that reaches commit, or NULL. Free with g_free(). */
char *repo_first_branch_with(git_repository *repo, const json_t *globs, const char *commit);
/* {commit, subject, author, time}, or just {commit} if it is unknown. */
json_t *repo_describe(git_repository *repo, const char *commit);
/* A commit's tree; NULL if it cannot be read, as in a partial clone. Free with git_tree_free(). */
git_tree *repo_tree(git_repository *repo, const char *id);
/* The change between two commits, with no lines of context, and a renamed file as one entry. NULL if either cannot be
 * read. Free with git_diff_free(). */
git_diff *repo_diff(git_repository *repo, const char *old, const char *new);
/* Adds libgit2's own message. */
int repo_error(struct error *err, const char *fmt, ...) G_GNUC_PRINTF(2, 3);

/* Whether text could be a commit's id, whole or cut as short as git allows. */
bool commit_is_id(const char *text);
