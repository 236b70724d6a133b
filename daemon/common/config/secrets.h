/* The secrets that commands hold, each with the name of a variable that can supply it elsewhere. */
#pragma once

#include <glib.h>

#include "base/error.h"
#include "base/json.h"

struct secrets {
    GPtrArray *values, *names; /* names[i] supplies values[i] */
    GPtrArray *distinctive;    /* the values that no other text is likely to hold, the longest first */
};

void secrets_init(struct secrets *secrets);
void secrets_clear(struct secrets *secrets);
/* Adds those of a project's settings or a hunt's spec: in its lines, arguments, variables and repository. */
void secrets_find(struct secrets *secrets, const json_t *commands);
/* The distinctive values, for redact_with_known(). Borrowed. */
char *const *secrets_known(const struct secrets *secrets);

/* A copy of commands with a placeholder for each secret that they hold. */
json_t *secrets_withhold(const json_t *commands);
/* Replaces each placeholder with the value of its variable in this process, and fails if that is not set. */
int secrets_supply(json_t *commands, struct error *err);
/* A copy of any JSON with a placeholder for each distinctive value. */
json_t *secrets_hide(const struct secrets *secrets, const json_t *json);
/* A copy of any JSON with each distinctive value masked, as in an excerpt. */
json_t *secrets_mask(const struct secrets *secrets, const json_t *json);
