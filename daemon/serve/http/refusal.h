/* Answers a request that evhttp has not finished reading. */
#pragma once

#include <event2/http.h>

#include "base/error.h"

/* Takes the connection from evhttp for good. What the client still sends is discarded, since closing at once
 * could destroy the answer on its way. The connection is freed when the client closes it. */
void refusal_send(struct evhttp_connection *connection, const struct error *why);
