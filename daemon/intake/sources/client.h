/* A remote as a source uses it: it sits out short pauses, and distrusts a download that is no file. */
#pragma once

#include "daemon/common/remote/remote.h"

struct client {
    struct remote *remote;
    struct backoff backoff;
    bool anonymous;
    /* Half of the rate limit is spent: the rest is for new runs, and for the token's other users. */
    bool scarce;
    const atomic_bool *cancel;
};

/* The backoff in options is replaced by the client's own. */
int client_open(struct client *client, struct remote_options options, struct error *err);
void client_close(struct client *client);
/* Whether the service may not be called for longer than is worth waiting for. */
bool client_is_resting(const struct client *client);

/* From these, ERR_USAGE means that the service wants a token, and none is configured. */

/* The body must hold the array key, unless that is NULL. *out needs clearing even after an error. */
int client_get_page(struct remote_reply *out, struct client *client, const char *path, const json_t *query,
                    const char *key, struct error *err);
/* The same, for the body alone, which is NULL for status 204. Takes query. */
int client_get(json_t **out, struct client *client, const char *path, json_t *query, const char *key,
               struct error *err);
/* Appends to items those of each page that the Link header leads to, until it holds `most`. Takes query. */
int client_get_pages(json_t *items, size_t most, struct client *client, const char *path, json_t *query,
                     const char *key, struct error *err);
int client_download(struct client *client, const struct remote_call *call, struct error *err);
