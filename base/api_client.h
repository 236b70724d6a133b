/* How workers and commands reach the API: over HTTP, or in the same process (daemon/serve/api/dispatch.h). */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "base/error.h"
#include "base/json.h"

/* Everything is borrowed. */
struct api_call {
    const char *method;
    const char *path;    /* such as /api/v1/clusters */
    const json_t *query; /* an object of scalars; null values are left out */
    const json_t *body;
    FILE *file;                /* in place of body: bytes of any length, read to the end */
    const atomic_bool *cancel; /* ends a call that is waiting, with ERR_TRANSIENT */
    double silence_s; /* how long a daemon may say nothing before it is taken for lost; 0 for minutes */
};

/* Safe to use from several threads at once. */
struct api_client {
    int (*call)(json_t **reply, struct api_client *client, const struct api_call *call, struct error *err);
    void (*destroy)(struct api_client *client);
};

struct api_remote {
    const char *url;
    const char *token;
    const char *ca_file; /* NULL for the system's */
    double retry_s;      /* how long to keep repeating a call that fails with ERR_TRANSIENT */
};

int api_client_connect(struct api_client **out, const struct api_remote *remote, struct error *err);
