#pragma once

/* text with tokens, passwords, keys and the signatures of URLs replaced. Doing it twice changes nothing more.
 * Free with g_free(). */
char *redact_secrets(const char *text);
