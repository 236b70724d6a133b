#pragma once

#include <glib.h>
#include <stdbool.h>

/* What GitHub Actions and Azure Pipelines put, so that masked and unmasked logs agree. */
#define SECRET_MASK "***"
/* Followed by a variable's name and "}", it stands in a command for a secret that the variable supplies. */
#define SECRET_PLACEHOLDER SECRET_MASK "{"

struct span {
    const char *start, *end;
};

/* text with tokens, passwords, keys and the signatures of URLs replaced. Doing it twice changes nothing more.
 * Free with g_free(). */
char *redact_secrets(const char *text);
/* The same, and also without the known values, wherever they stand. known ends with NULL, or is NULL. */
char *redact_with_known(const char *text, char *const *known);
/* Replaces only the known values. text may hold any bytes. Returns whether there were any. */
bool redact_known(GString *text, char *const *known);
/* The spans of text that are secret, in order and apart. */
GArray *redact_find(const char *text);
