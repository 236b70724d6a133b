/* Signing in as a GitHub App. Its private key signs a short-lived claim, for which GitHub gives a token that lasts an
 * hour. The process keeps such tokens in memory, so that each round need not ask for one. */
#pragma once

#include "base/error.h"
#include "base/record.h"

/* Sends a request with no body to the API, as the bearer of claim. */
typedef int github_app_sender(json_t **reply, void *context, const char *claim, const char *method,
                              const char *path, struct error *err);

/* Borrows everything. */
struct github_app {
    const char *url, *id, *key; /* the key is in PEM */
    const char *repository;     /* OWNER/NAME, on which it must be installed */
    const char *const *needs;   /* such as "issues:write"; NULL-terminated */
    github_app_sender *send;
    void *context;
};

/* A kept token, or a new one. Errors are ERR_TRANSIENT or ERR_UNAUTHENTICATED. Free with g_free(). */
int github_app_token(char **out, const struct github_app *app, struct error *err);
/* Asks for a new token, and keeps it. *lacks lists the needs that it does not meet, or is NULL. Free with g_free(). */
int github_app_renew(char **lacks, const struct github_app *app, struct error *err);
/* For a token that was refused. */
void github_app_forget(const struct github_app *app);
