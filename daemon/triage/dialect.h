/* Where trackers differ. Paths and the rest of the JSON are GitHub's on all of them. */
#pragma once

#include "daemon/triage/closing.h"

struct tracker {
    const struct dialect *dialect;
    struct remote *remote;
    const json_t *settings;
    char *api;        /* its URL */
    char *repository; /* the path under that */
    const atomic_bool *cancel;
    int64_t next_write_us;
    bool in_doubt;
};

struct dialect {
    enum remote_auth auth;
    const char *const *headers;
    double lag_s, pace_s; /* unless they are configured */
    bool has_reasons;     /* for closing */
    /* url is the configured one without final slashes, or NULL. NULL if one is needed. Free with g_free(). */
    char *(*api_url)(const char *url);
    /* The query that asks for issues alone, in full pages. */
    json_t *(*list_query)(const struct tracker_filter *filter);
    /* Labels as a new issue takes them. */
    int (*labels)(json_t **out, struct tracker *tracker, const json_t *names, struct error *err);
    /* Fills in what the tracker itself records. Only ERR_TRANSIENT is heeded: a token or a server may lack this. */
    int (*closing)(struct closing *closing, struct tracker *tracker, const json_t *issue, struct error *err);
};

extern const struct dialect dialect_github, dialect_gitea;

/* path is under the repository. Takes body. reply may be NULL. */
int tracker_write(json_t **reply, struct tracker *tracker, const char *method, const char *path, json_t *body,
                  struct error *err);
