/* Names of commits, such as HEAD, that mean something only in the user's repository and only now. */
#pragma once

#include "base/json.h"

/* Replaces the name under key by the commit's id, if the repository at hand knows it. */
void revision_pin(json_t *query, const char *key);
/* The same, but only for a name that starts from HEAD: a daemon knows the branches better than a clone does. */
void revision_pin_head(json_t *query, const char *key);
