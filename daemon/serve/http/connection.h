/* One connection under the guard, and the memory that connections share.
 *
 *   READING -> HANDLING -> WRITING -> READING              a small request
 *   READING -> PREAUTH -> WAITING -> READING -> ...        a large one, whose body is not read meanwhile
 *   READING or PREAUTH -> REFUSED
 *
 * A connection is unauthenticated until it has shown a good token, and can send only small requests until then. The
 * exception is a webhook's delivery, whose signature covers the whole body: it is read on the unauthenticated
 * budget. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

#include "daemon/common/app/app.h"
#include "daemon/serve/http/head.h"

enum connection_phase {
    CONNECTION_READING,
    CONNECTION_PREAUTH,
    CONNECTION_WAITING,
    CONNECTION_HANDLING,
    CONNECTION_WRITING,
    CONNECTION_REFUSED
};

struct memory_budget {
    size_t unauthenticated_bytes; /* requests and unread replies */
    size_t authenticated_bytes;   /* unread replies, and the full size of each admitted body */
    GQueue waiting;               /* connections with a large body, in order of arrival */
    struct preauth *preauth;
    struct event *overrun; /* made active when unauthenticated_bytes is over its limit */
};

struct connection {
    struct memory_budget *budget;
    struct evhttp_connection *http;
    struct evbuffer_cb_entry *input_watch, *output_watch;
    enum connection_phase phase;
    bool authenticated;
    bool admitted; /* its large body is counted in the budget */
    struct head head;
    size_t request_bytes;
    size_t held_bytes;   /* its part of the budget */
    size_t moved_bytes;  /* since progress_us */
    int64_t progress_us; /* when it last began a phase or moved enough bytes */
    struct preauth_check *check;
    GList link; /* in the budget's queue */
};

void memory_budget_init(struct memory_budget *budget, struct event *overrun, struct app *app);
/* Call it after the last connection is freed. */
void memory_budget_clear(struct memory_budget *budget);
bool memory_budget_is_overrun(const struct memory_budget *budget);
/* Whether clients with a token are short of memory. */
bool memory_budget_is_full(const struct memory_budget *budget);

struct connection *connection_new(struct memory_budget *budget, struct evhttp_connection *http);
/* For when its connection is closing. */
void connection_free(struct connection *conn);
void connection_request_arrived(struct connection *conn, struct evhttp_request *request);
void connection_request_answered(struct connection *conn, bool had_token);
