/* Whether a commit has another's change, by ancestry or by a cherry-pick. */
#pragma once

#include "daemon/common/git/repo.h"

enum pick_answer { PICK_UNKNOWN, PICK_ABSENT, PICK_PRESENT };

/* tip and change are commit ids. lacking may name a commit that is known to lack the change, which saves reading its
 * history. If found is not NULL, it gets the id of the change or of its copy; free that with g_free(). */
enum pick_answer picks_find(char **found, git_repository *repo, const char *tip, const char *change,
                            const char *lacking);
