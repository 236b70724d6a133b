/* The words of issues and comments, from daemon/triage/facts.h. Free each string with g_free(). */
#pragma once

#include <glib.h>

#include "base/json.h"

char *text_title(const json_t *facts);
/* What is written once: the failure itself. breakage, from daemon/triage/candidates.h, may be NULL. */
void text_opening(GString *out, const json_t *facts, const json_t *breakage);
/* What is kept up to date: the findings and the counts. */
char *text_section(const json_t *facts);
/* The findings that are worth a comment, as [{key, text}]. Of those that are new, the first says it all. */
json_t *text_news(const json_t *facts);

/* failure is {job, url, commit, platform, stress, rerun}. */
char *text_came_back(const json_t *failure, const char *fix_commit);
char *text_verified(const json_t *hunt);
/* For a hunt that found the test absent, or failing in another form. */
char *text_not_verified(const json_t *hunt);
