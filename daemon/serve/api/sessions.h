/* Signing in to the pages, with a link that works once or with a token. Only hashes of secrets are stored. */
#pragma once

#include "daemon/common/tokens/tokens.h"

enum { SIGN_IN_LINK_LIFE_S = 15 * 60, SESSION_LIFE_S = 30 * 24 * 3600 };

/* url is that of the pages; project may be NULL. Free with g_free(). */
char *sign_in_link_create(struct db *db, const char *url, enum token_role role, const char *project);
/* credential is a token, or the code of a link, which is used up. Free *secret with g_free(). */
int session_start(char **secret, struct db *db, const char *credential, struct error *err);
int session_caller(struct caller *out, struct db *db, const char *secret, struct error *err);
void session_end(struct db *db, const char *secret);
