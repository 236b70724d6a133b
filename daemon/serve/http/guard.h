/* Bounds what clients can hold: connections, memory and time. Left alone, evhttp would read any number of
 * whole requests before anyone could check a token. docs/operations.md states the limits. */
#pragma once

#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdbool.h>

#include "daemon/common/app/app.h"

/* The event base needs this many, so that connections are evicted before more is read. */
enum { GUARD_PRIORITIES = 2 };
enum { GUARD_MAX_HEADER_BYTES = 32 << 10, GUARD_SILENCE_S = 60 };

struct guard;

/* Everything here is for the event loop's thread. The guard pauses acceptor while there is no room. */
struct guard *guard_new(struct evconnlistener *acceptor, struct app *app);
/* Closes every connection, so each request must have had its answer. Comes before freeing the evhttp. */
void guard_free(struct guard *guard);
/* For evhttp's callback that makes a connection's bufferevent. */
void guard_admit(struct guard *guard, struct bufferevent *events);
/* A connection is never dropped between these two. The second follows evhttp_send_reply(). */
void guard_request_arrived(struct guard *guard, struct evhttp_request *request);
void guard_request_answered(struct guard *guard, struct evhttp_connection *http, bool authenticated);
