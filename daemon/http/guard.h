/* Bounds what clients can hold: connections, bytes of unfinished requests, and time. evhttp reads a whole
 * request before anyone can check its token, so when room runs out, connections that never showed one go
 * first. */
#pragma once

#include <event2/bufferevent.h>
#include <event2/http.h>
#include <stdbool.h>

enum {
    GUARD_MAX_CONNECTIONS = 8192,
    GUARD_MAX_BUFFERED_BYTES = 128 << 20,
    GUARD_REQUEST_TIME_S = 120, /* from a request's first byte to its last */
};

struct guard;

/* Everything here is for the event loop's thread. */
struct guard *guard_new(struct event_base *base);
/* After the evhttp is freed. */
void guard_free(struct guard *guard);
/* For evhttp's callback that makes a connection's bufferevent. */
void guard_admit(struct guard *guard, struct bufferevent *events);
/* A connection is never dropped between these two. */
void guard_request_arrived(struct guard *guard, struct evhttp_connection *connection);
void guard_request_answered(struct guard *guard, struct evhttp_connection *connection, bool authenticated);
