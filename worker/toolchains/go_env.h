/* Go takes a setting from its files only while the variable is empty, so adding to an empty variable would hide
 * what "go env -w" saved. */
#pragma once

#include <stdbool.h>

/* Whether the variable is one of those. */
bool go_env_is_saved(const char *name);
/* What go, started with env, finds in its files for the variable; or NULL. Free with g_free(). */
char *go_env_saved(char **env, const char *name);
