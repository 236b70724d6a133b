/* Requests that wait for a job, holding no thread. Only a few are tried for each change, so that a thousand
 * idle workers do not all ask at once: one of each group, and two more whenever one succeeds. */
#pragma once

#include <event2/event.h>

#include "daemon/serve/http/exchange.h"

typedef void exchange_action(void *context, struct exchange *exchange);

struct parking;

/* For the event loop's thread. A request leaves through retry, or through expire when it is to be answered as
 * is. */
struct parking *parking_new(struct event_base *base, exchange_action *retry, exchange_action *expire,
                            void *context);
/* Expires whatever is parked. */
void parking_free(struct parking *parking);
void parking_add(struct parking *parking, struct exchange *exchange);
/* Retries the longest waiting request of each group, or with a host, of that host. */
void parking_wake(struct parking *parking, const char *host);
/* After a request of the group has got a job. */
void parking_wake_group(struct parking *parking, const char *group);
