/* The rule of a .NET Known Issue, as JSON:
 *   parts                 strings that must all be found, in order, each on a later line than the one before
 *   regex                 they are expressions that ignore case; otherwise substrings that do not
 *   exclude_console_log   it does not apply to a test's console log */
#pragma once

#include <glib.h>

#include "base/error.h"
#include "base/json.h"

/* Reads the rule in an issue's body. */
int known_parse(json_t **rule, const char *body, struct error *err);
/* The block that .NET's tools read, for a rule that is not a regex. */
void known_append_block(GString *body, const json_t *rule);
