/* Reads a stored excerpt again, under today's rules. */
#pragma once

#include "core/signature/scanner.h"

/* What was kept of a failure. Borrows its strings. */
struct kept_failure {
    const char *key, *line;
    const char *test, *job; /* or NULL */
    const char *excerpt;
};

/* The failure that the excerpt was kept for, or NULL if it gives none. Free with failure_free(). */
struct failure *reread_failure(const struct rules *rules, const struct kept_failure *kept);
/* Whether any of the rules makes failures of this kind. */
bool reread_knows_kind(const struct rules *rules, const char *kind);
/* Changes with each release and with the built-in rules, and so whenever signatures may. Free with g_free(). */
char *reread_version(void);
