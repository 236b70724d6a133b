/* The one HTTP client. It speaks http and https only, always verifies TLS, and never follows a redirect, so
 * credentials go only where the caller sends them. Each thread keeps its connections for its next request. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/json.h"

/* Everything is borrowed. A zero field has its default. */
struct http_request {
    const char *method; /* GET */
    const char *url;
    const char *const *headers; /* "Name: value", NULL-terminated */
    const void *body;
    size_t body_size;
    FILE *sink;              /* takes the body of a 2xx reply in place of memory */
    int64_t max_reply_bytes; /* after decompression: 16 MiB in memory, no limit for a sink */
    double timeout_s;        /* for the whole exchange: no limit */
    double silence_s;        /* with no byte sent or received: 60 */
    const char *ca_file;     /* the system's */
    const atomic_bool *cancel;
    bool once; /* on a new connection, since libcurl sends a request again if a kept one dies under it */
};

struct http_reply {
    int status;
    json_t *headers; /* by name in lower case; repeated ones are joined by commas */
    char *body;      /* NUL-terminated */
    size_t body_size;
};

/* Any status is a success. ERR_TRANSIENT means that the network failed, or that the request was cancelled. */
int http_send(struct http_reply *out, const struct http_request *request, struct error *err);
void http_reply_clear(struct http_reply *reply);
/* base less its final slashes, path, and the scalars of query (may be NULL), escaped. Free with g_free(). */
char *http_url(const char *base, const char *path, const json_t *query);
