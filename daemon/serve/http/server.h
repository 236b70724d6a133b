/* The API over HTTP. The event loop only reads and writes; handlers run on threads of their own. */
#pragma once

#include <event2/event.h>

#include "daemon/common/app/app.h"

struct server;

/* base must have been made after evthread_use_pthreads(). */
int server_start(struct server **out, struct app *app, struct event_base *base, const char *address,
                 struct error *err);
const char *server_url(const struct server *server);
/* On the loop's thread, after the configuration was reloaded. */
int server_renew_certificate(struct server *server, struct error *err);
/* Once the loop has ended: finishes the requests that are being handled, and frees the server. Accepts NULL. */
void server_stop(struct server *server);
