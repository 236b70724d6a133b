/* Who is behind an HTTP request: a token, a session's cookie or, if reading is open, anyone. */
#pragma once

#include "daemon/common/tokens/tokens.h"
#include "daemon/serve/api/request.h"

/* Signing in to the pages, with a link that works once or with a token. Only hashes of secrets are stored. */

enum { SIGN_IN_LINK_LIFE_S = 15 * 60, SESSION_LIFE_S = 30 * 24 * 3600 };

/* url is that of the pages; project may be NULL. Free with g_free(). */
char *sign_in_link_create(struct db *db, const char *url, enum token_role role, const char *project);
/* credential is a token, or the code of a link, which is used up. Free *secret with g_free(). */
int session_start(char **secret, struct db *db, const char *credential, struct error *err);
void session_end(struct db *db, const char *secret);

/* Sets the request's caller. */
int access_identify(struct request *request, enum token_role needed, struct error *err);
/* The token in the Authorization header, or NULL. */
const char *access_bearer(const struct request *request);
/* The secret in the session's cookie, or NULL. Free with g_free(). */
char *access_cookie(const struct request *request, const struct config *config);
/* For a handler. NULL removes the cookie. */
void access_set_cookie(struct request *request, const char *secret);
