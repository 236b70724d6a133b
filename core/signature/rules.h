/* Compiled signature rules. Immutable, so threads can share them. */
#pragma once

#include "base/error.h"
#include "base/json.h"

struct rules;

/* The built-in rules, after the users' own: an array of documents that follow schema/rules.schema.json, or
 * NULL. */
int rules_compile(struct rules **out, const json_t *own, struct error *err);
/* Values to mask wherever they stand; see redact.h. Borrows them. Call it before the rules are shared. */
void rules_set_known_secrets(struct rules *rules, char *const *known);
void rules_free(struct rules *rules);
