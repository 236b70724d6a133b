/* What a test command must say at a commit where the test, or its file, has another name. A respelling is an object from
 * a word or path of the command to the one that takes its place. */
#pragma once

#include "daemon/common/git/repo.h"

struct spelling {
    const char *command; /* all its words */
    const char *folder;  /* in which it runs, or NULL for the top */
    const json_t *tests; /* the names of the tests that it is known to run */
};

/* from is a commit that the command fits. The result is empty if nothing that the command names was renamed. */
json_t *respelling_find(git_repository *repo, const char *from, const char *to,
                        const struct spelling *spelling);
/* Free with g_free(). */
char *respelling_apply(const json_t *respelling, const char *text);
