/* The files at the tip of a project's first branch: which of them a failure names, and who owns them. */
#pragma once

#include "daemon/common/git/repo.h"

/* What a failure says of where it is. Any member may be NULL. */
struct source_place {
    const json_t *files; /* as in struct failure */
    const char *excerpt, *test, *package;
};

struct checkout;

/* NULL if repo is NULL, or lacks the branch. The checkout needs neither argument afterwards. */
struct checkout *checkout_read(git_repository *repo, const struct project *project);
/* Accepts NULL. */
void checkout_free(struct checkout *checkout);

/* The failure's files and then its test's, as far as they can be told. With a checkout, these are paths in it, and a name
 * that fits several is left out. With NULL, they are as whole as the failure alone makes them. */
json_t *checkout_paths(const struct checkout *checkout, const struct source_place *place);
/* As codeowners_find(). checkout may be NULL. */
json_t *checkout_owners(const struct checkout *checkout, const char *path);
