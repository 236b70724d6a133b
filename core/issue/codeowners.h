/* A CODEOWNERS file. GitHub reads globs, and the last line that matches wins. Gitea and Forgejo read regular expressions,
 * and every line that matches counts. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

enum codeowners_dialect { CODEOWNERS_GITHUB, CODEOWNERS_GITEA };

enum { CODEOWNERS_MAX_BYTES = 3 << 20 };

/* Where the file is looked for, in order. The list ends with NULL. */
const char *const *codeowners_places(enum codeowners_dialect dialect);
/* The owners of a path from the repository's top, each as "@login" or "@organisation/team". Those that are named by an
 * e-mail address are left out. */
json_t *codeowners_find(const char *text, enum codeowners_dialect dialect, const char *path);
/* Whether name, after an "@", would mention one person and do nothing else. */
bool codeowners_is_login(const char *name);
