/* The words of issues and comments. Free each string with g_free(). */
#pragma once

#include "daemon/triage/candidates.h"
#include "daemon/triage/facts.h"

/* A finding that is worth a comment. An issue gets each key once. */
struct news {
    char *key, *text;
};

char *text_title(const struct facts *facts);
/* What is written once: the failure itself. */
void text_opening(GString *out, const struct facts *facts, struct breakage breakage);
/* What is kept up to date: the findings and the counts. */
char *text_section(const struct facts *facts);
/* An array of struct news. Each includes what those after it say, so only the first new one need be posted. */
GArray *text_news(const struct facts *facts);

/* These append a paragraph that mentions people. Their names must have passed core/issue/codeowners.h. */
void text_owners(GString *out, const json_t *owners, const char *path);
void text_author(GString *out, const char *login, const char *culprit);

/* For a hunt that a comment asked for. */
char *text_hunt_ended(const struct hunt_view *view);
char *text_came_back(const struct run_context *failure, bool is_rerun, const char *fix_commit);
char *text_verified(const struct hunt_view *view);
/* For a hunt that found the test absent, or failing in another form. */
char *text_not_verified(const struct hunt_view *view);
