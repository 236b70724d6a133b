/* One HTTP request and its reply. It is read and sent on the event loop's thread, and handled on another. */
#pragma once

#include <event2/buffer.h>
#include <event2/http.h>

#include "daemon/serve/api/request.h"

struct exchange {
    struct evhttp_request *http; /* for the event loop's thread alone */
    const struct route *route;
    struct request request;
    char *path;
    struct evbuffer *input;
    json_t *body;
    int64_t arrived_ms;
    uint64_t generation; /* of the waker for jobs, before the handler looked */
    int status;
    struct evbuffer *output;
};

/* One that is already refused has a status. */
struct exchange *exchange_new(struct app *app, struct evhttp_request *http);
/* Identifies the caller and calls the handler. It can be repeated for a request that waits. */
void exchange_handle(struct exchange *exchange);
/* Sends the reply and frees the exchange. */
void exchange_finish(struct exchange *exchange);
