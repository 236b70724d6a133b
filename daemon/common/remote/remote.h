/* Calls to an outside service. Its credentials go to the origin (scheme, host and port) of its URL, and to no
 * other, whatever a redirect or a link says. Use one from one thread at a time. */
#pragma once

#include "daemon/common/config/project.h"
#include "daemon/common/remote/backoff.h"

enum remote_auth {
    REMOTE_BEARER, /* GitHub */
    REMOTE_TOKEN,  /* Gitea, Helix */
    REMOTE_BASIC,  /* Azure with no user, Jenkins with one */
};

/* backoff, cancel, headers and app_needs must outlive the remote. Only endpoint and backoff are required. */
struct remote_options {
    const struct endpoint *endpoint; /* with no token, calls are anonymous */
    const char *folder;              /* that the endpoint's relative paths start from */
    enum remote_auth auth;
    const char *const *headers; /* for each request to the origin; NULL-terminated */
    struct backoff *backoff;
    const atomic_bool *cancel;
    double pace_s; /* the least time between two calls of remote_write() */
    /* For a GitHub App: where it must be installed, and with what permissions. */
    const char *repository;
    const char *const *app_needs;
};

/* Borrows everything. */
struct remote_call {
    const char *method; /* GET */
    const char *path;   /* after the service's URL, and already escaped; or a whole URL that a reply gave */
    const json_t *query, *body;
    const char *accept;      /* application/json, or anything for a sink */
    FILE *sink;              /* takes the body, which is otherwise read as JSON */
    int64_t max_reply_bytes; /* as in base/http.h */
};

struct remote_reply {
    int status;      /* 0 if none came */
    json_t *headers; /* by name in lower case */
    json_t *body;    /* NULL for a sink, and for status 204 */
    char *next;      /* the URL of the next page, by the Link header and always at the origin; or NULL */
};

struct remote;

/* Reads the token now, so open one for each round. */
int remote_open(struct remote **out, const struct remote_options *options, struct error *err);
/* Accepts NULL. */
void remote_close(struct remote *remote);
bool remote_is_anonymous(const struct endpoint *endpoint);
/* Signs in again, if it is a GitHub App, and fails if that lacks a permission which it needs. */
int remote_check_app(struct remote *remote, struct error *err);

/* Follows redirects; anything but a 2xx at their end is an error, and then *out holds only its status.
 * ERR_TRANSIENT (the network, a rate limit, a 5xx, a reply that is not JSON) means "not before the backoff's
 * time": until then calls fail at once and send nothing. A write is sent at most once. */
int remote_send(struct remote_reply *out, struct remote *remote, const struct remote_call *call,
                struct error *err);
void remote_reply_clear(struct remote_reply *reply);
/* The body of a GET. Takes query, which may be NULL. */
int remote_get(json_t **out, struct remote *remote, const char *path, json_t *query, struct error *err);
/* Sends body, which it takes, to the path that format gives. out may be NULL. */
int remote_write(json_t **out, struct remote *remote, const char *method, json_t *body, struct error *err,
                 const char *format, ...) G_GNUC_PRINTF(6, 7);
/* Whether the latest write, which failed, may have been carried out all the same. */
bool remote_in_doubt(const struct remote *remote);

/* 0 to go on, 1 to stop, or -1. */
typedef int remote_visitor(void *context, const json_t *item, struct error *err);
/* A visitor that appends each item to an array. */
remote_visitor remote_collect;
/* Visits the items of every page, each of which is an array. Takes query. */
int remote_list(struct remote *remote, const char *path, json_t *query, remote_visitor *visit, void *context,
                struct error *err);
/* The same items, in one array. Takes query. */
int remote_get_all(json_t **items, struct remote *remote, const char *path, json_t *query, struct error *err);

/* The secret in the variable or the file; NULL if place names neither. Errors speak of the settings NAME_env and
 * NAME_file. Free with g_free(). */
int remote_secret(char **out, const struct secret_place *place, const char *name, const char *folder,
                  struct error *err);
