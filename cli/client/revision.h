/* Names of commits, such as HEAD, that mean something only in the user's repository and only now. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum revision_lookup {
    REVISION_UNCHECKED, /* none is named, or there is no repository at hand */
    REVISION_FOUND,
    REVISION_MISSING,
};

/* Replaces the name under key by the commit's id, if the repository at hand knows it. */
enum revision_lookup revision_pin(json_t *query, const char *key);
/* The same, but only for a name that starts from HEAD: a daemon knows the branches better than a clone does. */
int revision_pin_head(json_t *query, const char *key, struct error *err);
/* The branch that this clone's origin/HEAD names, or NULL. */
json_t *revision_default_branch(void);
