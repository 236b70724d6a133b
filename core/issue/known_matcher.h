/* Matches one rule of core/issue/known.h, as .NET's Build Analysis does. Use one from one thread at a time. */
#pragma once

#include "base/error.h"
#include "base/json.h"

struct known_matcher;

int known_matcher_new(struct known_matcher **out, const json_t *rule, struct error *err);
/* Accepts NULL. */
void known_matcher_free(struct known_matcher *matcher);

/* Begins a log. */
void known_matcher_reset(struct known_matcher *matcher);
/* Takes the log's next line, without its end. True once the rule has matched. */
bool known_matcher_line(struct known_matcher *matcher, const char *line, size_t size);

/* A whole log. */
bool known_matches_log(struct known_matcher *matcher, const char *text);
/* A test's message and stack, in which a rule of one part may span lines. */
bool known_matches_result(struct known_matcher *matcher, const char *text);
