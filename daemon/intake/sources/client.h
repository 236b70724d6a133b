/* A remote as a source uses it. It waits out short pauses, and refuses a download that is empty or a web page. */
#pragma once

#include "daemon/common/remote/remote.h"

struct source_client {
    struct remote *remote;
    struct backoff backoff;
    bool anonymous;
    /* Half of the rate limit is spent: the rest is for new runs, and for the token's other users. */
    bool scarce;
    const atomic_bool *cancel;
};

/* The backoff in options is replaced by the client's own. */
int client_open(struct source_client *client, struct remote_options options, struct error *err);
void client_close(struct source_client *client);
/* Whether the service may not be called for longer than is worth waiting for. */
bool client_is_paused(const struct source_client *client);

/* From these, ERR_USAGE means that the service wants a token, and none is configured. */

/* The body must hold the array key, unless that is NULL. *out needs clearing even after an error. */
int client_get_page(struct remote_reply *out, struct source_client *client, const char *path,
                    const json_t *query, const char *key, struct error *err);
/* The same, for the body alone, which is NULL for status 204. Takes query. */
int client_get(json_t **out, struct source_client *client, const char *path, json_t *query, const char *key,
               struct error *err);
/* Appends to items those of each page that the Link header leads to, until it holds `most`. Takes query. */
int client_get_pages(json_t *items, size_t most, struct source_client *client, const char *path,
                     json_t *query, const char *key, struct error *err);
int client_download(struct source_client *client, const struct remote_call *call, struct error *err);
