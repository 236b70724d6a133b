/* A call to the API as handlers see it, whether it came over HTTP or from the same process. */
#pragma once

#include <stdio.h>

#include "daemon/common/app/app.h"
#include "daemon/common/tokens/tokens.h"

/* A long poll. A handler that has nothing yet sets ms. It is then called again when jobs are waiting, and its latest reply
 * is sent when the time is up. */
struct request_wait {
    int64_t ms;
    char *group; /* requests of one group would all get the same answer, so one of them tries first */
    char *host;  /* matched against the waker's hint */
};

/* What a handler may say to an HTTP client besides its JSON. A handler's error discards it. */
struct response {
    int status;      /* 0 for 200 */
    GBytes *content; /* sent in place of the JSON */
    json_t *headers; /* these replace the usual ones of the same name */
};

struct request {
    struct app *app;
    const char *method, *path;
    json_t *params;  /* strings, from the query and from the route's :names */
    json_t *headers; /* read through request_header() */
    const json_t *body;
    FILE *file; /* the body of a route that takes a file; NULL if there is none */
    struct caller caller;
    bool authenticated;  /* over HTTP, by a token or a session; open reading needs neither */
    const char *project; /* from request_project(), unless the route takes a file */
    const struct config *config;
    struct db *db; /* open for the call if the route asks for it */
    bool resumed;  /* this is not the first call for a request that waits */
    struct request_wait wait;
    struct response response;
};

enum route_access {
    ACCESS_OWN, /* the handler opens its own transactions */
    ACCESS_READ,
    ACCESS_WRITE, /* the scheduler is woken afterwards */
};

/* Each daemon/serve/api/routes_NAME.c defines routes_NAME[], ended by an entry with no path. */
struct route {
    const char *method, *path;
    enum token_role role;
    enum route_access access;
    /* A reply left in *reply on failure is freed by the caller. */
    int (*handle)(json_t **reply, struct request *request, struct error *err);
    const char *query; /* the parameters that it takes, separated by spaces */
    bool takes_file;
};

#define ENTRY(name) extern const struct route routes_##name[];
#include "generated/routes.h"
#undef ENTRY

/* NULL if absent or empty. */
const char *request_text(const struct request *request, const char *name);
/* These leave *out alone if the parameter is absent. */
int request_int(int64_t *out, const struct request *request, const char *name, int64_t least, int64_t most,
                struct error *err);
int request_duration(double *seconds, const struct request *request, const char *name, struct error *err);
int request_flag(bool *out, const struct request *request, const char *name, struct error *err);
/* `since`, an age or a date, as a time. */
int request_since(int64_t *since, const struct request *request, struct error *err);
/* The one project that the token is limited to, or NULL. */
const char *request_scope(const struct request *request);
/* The `project` parameter, or else the token's project, or NULL. Refuses a project that the token is not for. */
int request_project(const char **out, const struct request *request, struct error *err);
void request_wait_clear(struct request_wait *wait);
/* The name is in any case. NULL if absent, as all are in a call from the same process. */
const char *request_header(const struct request *request, const char *name);

/* Answers with content in place of JSON. Takes content. */
void response_set_content(struct response *response, const char *type, GBytes *content);
void response_set_header(struct response *response, const char *name, const char *value);
void response_clear(struct response *response);

/* Lists take `limit` and `cursor`, and answer with the cursor of the `next` page, or null. */

enum { PAGING_MAX_LIMIT = 1000 };

/* Rows are in the order of their ids, or of a rank and then their ids. A cursor is the last row's ID or RANK.ID, so it
 * outlives that row. */
struct page {
    const char *rank_key; /* the member of a row that holds its rank, an integer; NULL if there is none */
    int64_t limit;
    /* The last row of the page before. Set these first to what the first page starts after. */
    int64_t rank, cursor;
    const char *text_cursor; /* in place of cursor, for ranked rows whose ids are text */
};

int paging_read(struct page *page, const struct request *request, struct error *err);
/* rows were fetched with a limit of one more than the page's. Drops the extra row, and returns the next page's
 * cursor; or null, if there was no extra row. */
json_t *paging_trim(const struct page *page, json_t *rows);
/* {name: rows, next}, by paging_trim(). Takes rows. */
json_t *paging_reply(const struct page *page, const char *name, json_t *rows);
