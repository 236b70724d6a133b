/* What can be said of a commit's name without a repository. */
#pragma once

#include <stdbool.h>

/* Whether text could be a commit's id, whole or cut as short as git allows. */
bool commit_is_id(const char *text);
