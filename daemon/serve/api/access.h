/* Who is behind an HTTP request: a token, a session's cookie or, if reading is open, anyone. */
#pragma once

#include "daemon/serve/api/request.h"

/* Sets the request's caller. */
int access_identify(struct request *request, enum token_role needed, struct error *err);
/* The token in the Authorization header, or NULL. */
const char *access_bearer(const struct request *request);
/* The secret in the session's cookie, or NULL. Free with g_free(). */
char *access_cookie(const struct request *request, const struct config *config);
/* For a handler. NULL removes the cookie. */
void access_set_cookie(struct request *request, const char *secret);
