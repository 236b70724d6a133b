/* Runs the git program with the host's credentials, but with no prompts, hooks or background work. */
#pragma once

#include "base/process/runner.h"

/* Arguments for git_run() and git_read(). */
#define GIT_ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Naming the git folder stops git from looking above a damaged checkout, where a user's repository may be. */
#define CHECKOUT_ARGS(...) GIT_ARGS("--git-dir=.git", "--work-tree=.", __VA_ARGS__)

int git_run(struct runner *runner, const char *folder, const char *const *args, struct error *err);
/* *output is all of standard output, which passes through a file in scratch. Free it with g_free(). */
int git_read(char **output, struct runner *runner, const char *folder, const char *scratch,
             const char *const *args, struct error *err);
